// Package postgres opens connection pools and runs transactions and queries on them.
// Most code needs only InTx, Select, Get and Where.
//
// It wraps lib/pq's connections (conn.go) to add socket deadlines, and so that the same
// statements work on a plain server, behind PgBouncer and on Citus.
//
// # Behind a pooler
//
// Keep nothing in a session: no SET without LOCAL, no session lock and no LISTEN. A pool's settings are sent with each
// BEGIN, and a lone statement gets a transaction too.
//
// # On Citus
//
// The tables requests, events, delivery_rows, messages and threads are on other machines than the rest. Each statement
// has one form that suits both a cluster and a plain server, and `make test-citus` shows one that does not.
//
//   - Read each of those tables in a MATERIALIZED CTE or a statement of its own, by = ANY (ARRAY(…)), and join the
//     results. Citus refuses a join or a correlated subquery, or silently copies a whole table for it.
//   - Make JSON of a whole row only from such a CTE, or Citus loses the columns' names.
//   - Read a whole table in batches (query.InBatches) or into a temporary copy ([Scratch]). At most 1 GB passes between nodes.
//   - Change message_id or provider_event_id with [Rekey]. Citus cannot update the column that places a row.
//   - Expect a missing row, unless you hold its account's lock. There is no snapshot across nodes.
//   - Pass values as parameters, because set_config stays on the coordinator.
//
// # Keeping a query to its index
//
// An account's list names the account in its ORDER BY, or the planner may walk everyone's rows by time.
// pgtest.RowsRead lets a test count the rows that a query reads.
package postgres
