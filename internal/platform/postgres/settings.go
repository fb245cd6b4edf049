package postgres

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"
)

// settings are PostgreSQL's, as SQL. They are never start-up parameters, which a pooler refuses or silently drops.
type settings struct {
	session, transaction string
	// workers are those that Citus passes on, and are empty unless the database is distributed.
	workers string
}

func (p Pool) settings(distributed bool) settings {
	values := map[string]string{
		"timezone": "UTC",
		// Compiling costs more than any of our queries gains.
		"jit": "off",
	}
	maps.Copy(values, p.Settings)
	var workers string
	if distributed {
		maps.Copy(values, coordinatorSettings)
		workers = forWorkers(values)
	}
	// A client that went silent must not keep its locks. A worker is rightly idle while its coordinator is busy.
	values["idle_in_transaction_session_timeout"] = strconv.FormatInt(p.Patience.Milliseconds(), 10)
	set := func(scope string) string {
		var statements strings.Builder
		for _, name := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(&statements, "SET %s %s = %s; ", scope, name, pq.QuoteLiteral(values[name]))
		}
		return statements.String()
	}
	return settings{
		session:     set("SESSION") + `SET default_transaction_isolation = 'read committed'; ` + durable(false),
		transaction: set("LOCAL"),
		workers:     workers,
	}
}

// durable makes a commit wait for the disk and any synchronous standby, as a 2xx promises. Only remote_apply waits for more.
func durable(local bool) string {
	return fmt.Sprintf(`SELECT set_config('synchronous_commit', 'on', %t) WHERE current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')`, local)
}

// begin leaves neither isolation nor durability to the session. Unlike the driver's
// own BEGIN it does not say READ WRITE, so a database that was made read-only stays so.
func (s settings) begin(options driver.TxOptions) []string {
	// Reading after a lock must see what its last holder wrote, whatever the server's default is.
	level := sql.LevelReadCommitted
	if asked := sql.IsolationLevel(options.Isolation); asked != sql.LevelDefault {
		level = asked
	}
	begin := "BEGIN ISOLATION LEVEL " + level.String() + "; " + s.transaction + durable(true)
	// A worker's COMMIT PREPARED comes after its transaction's settings have ended. On the coordinator this finds nothing left to do.
	onWorkers := s.workers + durable(false)
	if options.ReadOnly {
		begin, onWorkers = "BEGIN ISOLATION LEVEL "+level.String()+" READ ONLY; "+s.transaction, s.workers
	}
	if s.workers == "" {
		return []string{begin}
	}
	return []string{begin + "; " + passSettingsOn, onWorkers}
}
