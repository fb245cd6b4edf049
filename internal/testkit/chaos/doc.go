// Chaos sends webhooks to two real servers while it breaks them and their database, and then
// checks that nothing acknowledged was lost or applied twice. `make chaos` runs it.
//
// It needs Linux, a C compiler, PgBouncer and an installed PostgreSQL with pg_basebackup. It stays on loopback, and
// removes what it made.
//
// The sender (traffic.go) posts messages with several statuses, inbound messages and payments, shuffled and repeated. It
// retries each on alternating servers until it gets a 200; any other answer but 503 fails the run. A third of the
// outbound messages are reserved first. The traffic is cut into one round for each fault (faults.go).
//
// Afterwards, examine.go compares the database and a destination with the sender's own record: every event is stored
// once under the ID that its replies gave, each entry, balance, status and reservation is right, the counters equal the
// deliveries, verify is clean and the smoke test is green.
//
// -mutant shows that these checks can fail. It compiles a patched copy of intake that replies before it commits.
//
// With -citus, the nodes have no standbys. It crashes the coordinator and workers, cuts a worker's sessions between the
// two phases of a commit, and halfway adds a third worker and rebalances.
package main
