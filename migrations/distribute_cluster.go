package migrations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const (
	oldestCitus = 13
	// A look-up by one of our IDs asks every shard, so they are few. These still let the workers treble.
	shardsPerWorker, fewestShards = 3, 6
	// A worker that comes back with an unfinished commit is of no use until Citus looks for those, by default once a minute.
	fastRecoverySQL = `ALTER SYSTEM SET citus.recover_2pc_interval = '2s'`
	// Workers sort text and match its case for the coordinator.
	localeSQL = `SELECT format('encoding %s, LC_COLLATE %s and LC_CTYPE %s', pg_encoding_to_char(encoding), datcollate, datctype) FROM pg_database WHERE datname = current_database()`
)

// citusCluster describes a cluster, as its coordinator reports it.
type citusCluster struct {
	Role          string `db:"role"`
	IsCoordinator bool   `db:"is_coordinator"`
	Workers       int    `db:"workers"`
	// KeepsShards is the coordinator's host and port, as SQL, if Citus would put shards on it.
	KeepsShards string `db:"keeps_shards"`
	// ChosenShards is 0 unless an operator set citus.shard_count.
	ChosenShards int    `db:"chosen_shards"`
	SlowRecovery bool   `db:"slow_recovery"`
	Locale       string `db:"locale"`
}

func (c citusCluster) shards() int {
	return cmp.Or(c.ChosenShards, max(fewestShards, shardsPerWorker*c.Workers))
}

// inspectCluster fails unless the database can be distributed. It changes nothing.
func inspectCluster(ctx context.Context, q postgres.Querier) (found citusCluster, err error) {
	if err := checkExtension(ctx, q); err != nil {
		return found, err
	}
	found, err = postgres.Get[citusCluster](ctx, q, `
		WITH nodes AS (SELECT groupid, nodename, nodeport FROM pg_dist_node WHERE isactive AND shouldhaveshards AND noderole = 'primary')
		SELECT quote_ident(current_user) AS role, (SELECT groupid = 0 FROM pg_dist_local_group) AS is_coordinator,
			(SELECT count(*) FROM nodes WHERE groupid <> 0) AS workers,
			coalesce((SELECT format('%L, %s', nodename, nodeport) FROM nodes WHERE groupid = 0), '') AS keeps_shards,
			coalesce((SELECT setting::int FROM pg_settings WHERE name = 'citus.shard_count' AND source <> 'default'), 0) AS chosen_shards,
			EXISTS (SELECT FROM pg_settings WHERE name = 'citus.recover_2pc_interval' AND (source = 'default' OR setting::int < 0)) AS slow_recovery,
			(`+localeSQL+`) AS locale`)
	switch {
	case err != nil:
		return found, err
	case !found.IsCoordinator:
		return found, errors.New("DATABASE_URL leads to one of Citus's workers, and must lead to their coordinator")
	case found.Workers == 0:
		return found, errors.New("the Citus cluster has no workers; on the coordinator, add each with: SELECT citus_add_node('host', 5432)")
	case found.KeepsShards != "":
		return found, fmt.Errorf("the coordinator would keep shards for itself; run: SELECT citus_set_node_property(%s, 'shouldhaveshards', false)", found.KeepsShards)
	}
	if err := found.checkWorkers(ctx, q); err != nil {
		return found, err
	}
	return found, found.checkLanguage(ctx, q)
}

func (c citusCluster) checkLanguage(ctx context.Context, q postgres.Querier) error {
	foreign, err := postgres.Get[int](ctx, q, `SELECT count(*) FROM run_command_on_workers($1) WHERE NOT success`, `SELECT `+postgres.SpeakEnglish)
	if err == nil {
		_, err = q.ExecContext(ctx, `SELECT `+postgres.SpeakEnglish)
	}
	if foreign > 0 || postgres.Denied(err) {
		return fmt.Errorf("the cluster must report errors in English, and the role %s may not ask it to; set lc_messages = 'C' on every node", c.Role)
	}
	return err
}

func checkExtension(ctx context.Context, q postgres.Querier) error {
	citus, err := postgres.Get[struct {
		Installed, Loaded bool
		Major             int
	}](ctx, q, `
		SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'citus') AS installed, current_setting('citus.version', true) IS NOT NULL AS loaded,
			coalesce((SELECT split_part(extversion, '.', 1)::int FROM pg_extension WHERE extname = 'citus'), 0) AS major`)
	switch {
	case err != nil:
		return err
	case !citus.Installed:
		return errors.New("--distribute needs Citus, which is not installed on the database server")
	case !citus.Loaded:
		return errors.New("the database server has not loaded Citus; put citus first in its shared_preload_libraries, and restart it")
	case citus.Major == 0:
		return errors.New("this database lacks the Citus extension; as a superuser, in this database on the coordinator and on each worker, run: CREATE EXTENSION citus")
	case citus.Major < oldestCitus:
		return fmt.Errorf("the database has Citus %d, and Hookledger needs %d or later", citus.Major, oldestCitus)
	}
	return nil
}

func (c citusCluster) checkWorkers(ctx context.Context, q postgres.Querier) error {
	unfit, err := postgres.Select[struct {
		Worker, Result string
		Success        bool
	}](ctx, q, `SELECT nodename || ':' || nodeport AS worker, success, result FROM run_command_on_workers($1) WHERE NOT success OR result <> $2`, localeSQL, c.Locale)
	if err != nil || len(unfit) == 0 {
		return err
	}
	if !unfit[0].Success {
		return fmt.Errorf("the coordinator cannot reach the worker %s as the role %s; check that it runs, and lets that role in from the coordinator", unfit[0].Worker, c.Role)
	}
	return fmt.Errorf("the database on the worker %s has %s, and must have the coordinator's %s", unfit[0].Worker, unfit[0].Result, c.Locale)
}

func (c citusCluster) checkOwner(ctx context.Context, q postgres.Querier) error {
	for _, table := range distributedTables {
		others, err := postgres.Select[string](ctx, q, `SELECT relowner::regrole::text FROM pg_class WHERE oid = $1::regclass AND NOT pg_has_role(relowner, 'USAGE')`, table.name)
		if err != nil {
			return err
		}
		if len(others) > 0 {
			return fmt.Errorf("the role %s may not distribute the table %s; run hookledger migrate --distribute as its owner, %s", c.Role, table.name, others[0])
		}
	}
	return nil
}

// speedUpRecovery leaves alone an interval that an operator chose, unless that is never.
func (c citusCluster) speedUpRecovery(ctx context.Context, db *sqlx.DB, progress io.Writer) error {
	if !c.SlowRecovery {
		return nil
	}
	for _, statement := range []string{fastRecoverySQL, `SELECT pg_reload_conf()`} {
		if err := postgres.ExecAlone(ctx, db, statement); postgres.Denied(err) {
			return fmt.Errorf("the role %s may not make Citus finish interrupted commits promptly; as a superuser on the coordinator, run: %s; SELECT pg_reload_conf()", c.Role, fastRecoverySQL)
		} else if err != nil {
			return err
		}
	}
	fmt.Fprintln(progress, "So that Citus finishes interrupted commits promptly, the coordinator has run:", fastRecoverySQL)
	return nil
}
