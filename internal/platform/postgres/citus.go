package postgres

import (
	"context"
	"database/sql/driver"
	"maps"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// What a connection does for a database that is spread over Citus's workers. The SQL functions are in migrations/distribute_commits.go.

const (
	citusLoadedSQL = `current_setting('citus.version', true) IS NOT NULL`
	distributedSQL = `to_regproc('commit_in_two_phases') IS NOT NULL`
)

// ResetSession retires a connection whose database has been distributed since it was opened.
func (c *conn) ResetSession(ctx context.Context) error {
	if err := c.driverConn.ResetSession(ctx); err != nil || !c.citusLoaded || c.distributed {
		return err
	}
	if row, err := c.readRow(context.WithoutCancel(ctx), `SELECT `+distributedSQL); err != nil || row[0] == true {
		return driver.ErrBadConn
	}
	return nil
}

var coordinatorSettings = map[string]string{
	// Citus picks shards by the parameters' values, so it can make no generic plan.
	"plan_cache_mode": "auto",
	// One connection to each worker gives a transaction one snapshot there, and keeps the pools' limits true of the workers.
	"citus.max_adaptive_executor_pool_size": "1",
	// Otherwise an UPDATE of one row by our ID keeps every other out of the table until it commits. Deadlocks are still detected.
	"citus.enable_deadlock_prevention": "off",
	"citus.node_connection_timeout":    connectTimeout.String(),
}

const (
	// From here on, Citus repeats on each worker the whole of any message that holds a SET LOCAL.
	passSettingsOn    = `SET LOCAL citus.propagate_set_commands = 'local'`
	commitInTwoPhases = `SELECT commit_in_two_phases()`
)

// SpeakEnglish is an expression that makes a node report errors in English, which lostCodes needs. It checks the language
// first, because few roles may set lc_messages. For the others it fails on a node that speaks another language.
const SpeakEnglish = `CASE WHEN pg_describe_object('pg_am'::regclass, 403, 0) <> 'access method btree' THEN set_config('lc_messages', 'C', true) END`

// IsDistributed reports whether some of a database's tables may be on Citus's workers.
func IsDistributed(ctx context.Context, q Querier) (bool, error) {
	return Get[bool](ctx, q, `SELECT `+distributedSQL)
}

// forWorkers is what the coordinator runs, and each worker as it joins a transaction. It has one SET LOCAL, as each would repeat it.
func forWorkers(values map[string]string) string {
	calls := []string{SpeakEnglish, "refuse_unfinished_commits()"}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, own := coordinatorSettings[name]; !own {
			calls = append(calls, "set_config("+pq.QuoteLiteral(name)+", "+pq.QuoteLiteral(values[name])+", true)")
		}
	}
	return "SET LOCAL timezone = " + pq.QuoteLiteral(values["timezone"]) + "; SELECT " + strings.Join(calls, ", ") + "; "
}

// lostCodes are the SQLSTATEs of what Citus reports as internal errors, by their first words. It sends an
// INSERT … SELECT to its workers as a COPY, and passes on only the text of what they reply.
var lostCodes = map[string][]string{
	"08006": {
		"could not connect to any active placements", "failure on connection marked as essential", "could not commit transaction",
		"execution cannot recover from multiple connection failures", "server closed the connection", "connection not open",
		"no connection to the server", "could not receive data", "could not send data", "SSL SYSCALL error", "SSL connection has been closed",
	},
	"23505": {"duplicate key value violates"},
	"25006": {"cannot execute COPY"},
	"40P01": {"deadlock detected"},
	"53100": {"could not extend file"},
	"53200": {"out of memory", "out of shared memory"},
	"55P03": {"canceling statement due to lock timeout"},
	"57014": {"canceling statement due to statement timeout", "canceling statement due to user request"},
	"57P01": {"terminating connection"},
	"58030": {"could not open file", "could not read block", "could not write"},
}

func codeOf(err *pq.Error) string {
	if err.Code == "XX000" {
		for code, openings := range lostCodes {
			if slices.ContainsFunc(openings, func(words string) bool { return strings.HasPrefix(err.Message, words) }) {
				return code
			}
		}
	}
	return string(err.Code)
}
