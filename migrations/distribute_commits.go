package migrations

// commitGuards make a commit across nodes as safe as one on a single server. platform/postgres calls
// both functions in every transaction, and knows a distributed database by the first. A restored dump has them already, but two_phases is not distributed there.
var commitGuards = []string{
	// Citus commits a write to a single worker before the coordinator's own tables, so a crash can keep it and lose theirs.
	// Any INSERT … SELECT into a distributed table, even of no rows, makes it use two phases instead.
	// The rebalancer moves only tables that have a key.
	`CREATE TABLE IF NOT EXISTS two_phases (never integer PRIMARY KEY CHECK (false))`,
	`SELECT create_distributed_table('two_phases', 'never', shard_count => 1, colocate_with => 'none')`,
	`GRANT INSERT ON two_phases TO PUBLIC`,
	`CREATE OR REPLACE FUNCTION commit_in_two_phases() RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
		IF current_setting('transaction_read_only') = 'off' THEN
			INSERT INTO two_phases (never) SELECT generate_series(1, 0);
		END IF;
	END $$`,

	// After a crash between the phases, a worker hides rows that are committed, and their account's lock is free. Whoever
	// read the old rows would write over the new. So the worker refuses us until Citus has finished such commits.
	// A commit is unfinished once the session that prepared it is gone. Both names hold the coordinator's process ID.
	`CREATE OR REPLACE FUNCTION refuse_unfinished_commits() RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
		waiting record;
	BEGIN
		FOR waiting IN SELECT gid, prepared FROM pg_prepared_xacts WHERE database = current_database() AND starts_with(gid, 'citus_') LOOP
			PERFORM pg_stat_clear_snapshot();
			CONTINUE WHEN EXISTS (
				SELECT FROM pg_stat_get_activity(NULL)
				WHERE application_name LIKE 'citus%gpid=%' || lpad(split_part(waiting.gid, '_', 3), 10, '0') AND (backend_start <= waiting.prepared) IS NOT FALSE);
			IF EXISTS (SELECT FROM pg_prepared_xacts WHERE gid = waiting.gid) THEN
				RAISE cannot_connect_now USING MESSAGE = 'a worker is waiting for Citus to finish an interrupted commit';
			END IF;
		END LOOP;
	END $$`,
}
