package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// The kinds of data in a base backup's stream.
const (
	newArchive  = 'n'
	archiveData = 'd'
)

// BaseBackup writes a tar archive of the running server's folder, with the write-ahead log that makes it
// consistent. The server checks every page's checksum on the way, so the archive is good only if the error is nil.
//
// It speaks the replication protocol, as not every build of PostgreSQL comes with pg_basebackup.
func (s *Socket) BaseBackup(ctx context.Context, out io.Writer) error {
	conn, err := pgconn.Connect(ctx, s.URL("postgres")+"&replication=true&target_session_attrs=any")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// The log is sent last. Until then the slot keeps checkpoints from removing it, and it ends with the connection.
	slot := fmt.Sprintf("CREATE_REPLICATION_SLOT backup_%d TEMPORARY PHYSICAL (RESERVE_WAL)", conn.PID())
	if err := conn.Exec(ctx, slot).Close(); err != nil {
		return err
	}
	conn.Frontend().Send(&pgproto3.Query{String: "BASE_BACKUP (LABEL 'hookledger', CHECKPOINT 'fast', WAL, WAIT false)"})
	if err := conn.Frontend().Flush(); err != nil {
		return err
	}
	for archives := 0; ; {
		message, err := conn.ReceiveMessage(ctx)
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.ErrorResponse:
			return errors.New(message.Message)
		case *pgproto3.ReadyForQuery:
			return nil
		case *pgproto3.CopyData:
			switch message.Data[0] {
			case newArchive:
				if archives++; archives > 1 {
					return errors.New("it has a tablespace outside its folder")
				}
			case archiveData:
				if _, err := out.Write(message.Data[1:]); err != nil {
					return err
				}
			}
		}
	}
}
