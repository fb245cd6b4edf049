package migrations

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

const oldestPostgres = 15

// server describes the PostgreSQL server and the role that we connect as. Its names are quoted for SQL.
type server struct {
	Major     int    `db:"major"`
	Encoding  string `db:"encoding"`
	Database  string `db:"database"`
	Schema    string `db:"schema"`
	Role      string `db:"role"`
	Temporary bool   `db:"temporary"`

	current, latest int64
}

func (s server) check() error {
	if s.Major < oldestPostgres {
		return fmt.Errorf("the database server runs PostgreSQL %d, and Hookledger needs %d or later", s.Major, oldestPostgres)
	}
	if s.Encoding != "UTF8" {
		return fmt.Errorf("database %s has the encoding %s, and Hookledger needs UTF8; make one with: createdb --encoding UTF8 --template template0", s.Database, s.Encoding)
	}
	return nil
}

// checkPrivileges finds at the start what would otherwise fail a webhook or an import much later.
func (s server) checkPrivileges(ctx context.Context, q postgres.Querier) error {
	if !s.Temporary {
		return fmt.Errorf("the role %s may not make the temporary tables that imports need; run: GRANT TEMPORARY ON DATABASE %s TO %[1]s", s.Role, s.Database)
	}
	names, err := relationNames()
	if err != nil {
		return err
	}
	lacking, err := postgres.Select[string](ctx, q, `
		WITH ours AS (
			SELECT oid, relkind FROM pg_class
			WHERE relkind IN ('r', 'v') AND pg_table_is_visible(oid) AND (relname = ANY ($1) OR relname ~ '^(river_|goose_db_version$)')
		)
		SELECT oid::regclass::text FROM ours, unnest('{SELECT, INSERT, UPDATE, DELETE}'::text[]) privilege
		WHERE NOT has_table_privilege(oid, privilege) AND (relkind = 'r' OR privilege = 'SELECT')
		UNION
		SELECT objid::regclass::text FROM pg_depend JOIN ours ON refobjid = ours.oid JOIN pg_sequence ON seqrelid = objid
		WHERE deptype = 'a' AND NOT has_sequence_privilege(seqrelid, 'USAGE')
		ORDER BY 1 LIMIT 1`, postgres.Array(names))
	if err != nil || len(lacking) == 0 {
		return err
	}
	return fmt.Errorf("the role %s may not use %s; as its owner, run: GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %s TO %[1]s; "+
		"GRANT USAGE ON ALL SEQUENCES IN SCHEMA %[3]s TO %[1]s", s.Role, lacking[0], s.Schema)
}

func (s server) cannotMigrate() error {
	if s.current == 0 {
		return fmt.Errorf("the role %s may not create tables; as the database's owner, run: GRANT USAGE, CREATE ON SCHEMA %s TO %[1]s", s.Role, s.Schema)
	}
	return fmt.Errorf("the role %s may not change the schema from version %d to %d; run hookledger migrate as the role that owns the tables", s.Role, s.current, s.latest)
}

var createsRelation = regexp.MustCompile(`(?m)(?:^CREATE (?:OR REPLACE )?(?:TABLE|VIEW)|RENAME TO) (\w+)`)

// relationNames tells our tables from those of another program in the same schema.
func relationNames() (names []string, err error) {
	paths, err := fs.Glob(files, "*.sql")
	for i := 0; i < len(paths) && err == nil; i++ {
		var script []byte
		script, err = files.ReadFile(paths[i])
		for _, found := range createsRelation.FindAllSubmatch(script, -1) {
			names = append(names, string(found[1]))
		}
	}
	return names, err
}
