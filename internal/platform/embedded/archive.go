package embedded

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/secret"
)

// A backup is a data folder in a .tar.gz: the manifest, the key and then the cluster.
// Gzip's checksum, at the very end, covers all of it.
const (
	manifestName  = "hookledger-backup.json"
	archiveFormat = 1
	// Far more than a manifest or a key takes.
	maxSmallFileBytes = 4 << 10
)

type manifest struct {
	Format   int       `json:"format"`
	Postgres int       `json:"postgres"`
	BeganAt  time.Time `json:"began_at"`
}

// writeArchive reads the cluster's tar stream to its end, where its writer may yet report a failure.
func writeArchive(out io.Writer, about manifest, key secret.Text, clusterTar io.Reader) error {
	// The server shares its processors with this.
	zipped, err := gzip.NewWriterLevel(out, gzip.BestSpeed)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(zipped)
	add := func(name string, kind byte, size int64, content io.Reader) error {
		header := &tar.Header{Name: name, Typeflag: kind, Size: size, Mode: 0o600, ModTime: about.BeganAt.Truncate(time.Second)}
		if kind == tar.TypeDir {
			header.Mode = 0o700
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.Copy(archive, content)
		return err
	}
	described, err := json.Marshal(about)
	if err != nil {
		return err
	}
	for _, file := range [][2]string{{manifestName, string(described)}, {keyName, key.Reveal()}} {
		if err := add(file[0], tar.TypeReg, int64(len(file[1])+1), strings.NewReader(file[1]+"\n")); err != nil {
			return err
		}
	}
	for files := tar.NewReader(clusterTar); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = add(path.Join(clusterName, header.Name), header.Typeflag, header.Size, files)
		}
		if err != nil {
			return err
		}
	}
	if _, err := io.Copy(io.Discard, clusterTar); err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// Archive is a backup whose beginning has been read.
type Archive struct {
	// Key opens the database's stored secrets.
	Key secret.Text

	about    manifest
	file     *os.File
	unzipped io.Reader
	files    *tar.Reader
}

// OpenArchive refuses a file that is no backup. Damage further in shows only in Restore.
func OpenArchive(name string) (*Archive, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the backup: %w", err)
	}
	a := &Archive{file: file}
	if err := a.readBeginning(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return a, nil
}

// BeganAt is when the backup began. It holds all that was committed by then.
func (a *Archive) BeganAt() time.Time { return a.about.BeganAt }

// Close closes the file.
func (a *Archive) Close() error { return a.file.Close() }

func (a *Archive) readBeginning() error {
	foreign := fmt.Errorf("%s is not a file that hookledger backup made", a.file.Name())
	var err error
	if a.unzipped, err = gzip.NewReader(a.file); err != nil {
		return foreign
	}
	a.files = tar.NewReader(a.unzipped)
	described, err := a.smallFile(manifestName)
	if err != nil || json.Unmarshal(described, &a.about) != nil {
		return fmt.Errorf("%w, or its beginning is damaged", foreign)
	}
	if a.about.Format != archiveFormat {
		return fmt.Errorf("%s was made by a newer Hookledger; restore it with that release", a.file.Name())
	}
	key, err := a.smallFile(keyName)
	if err == nil {
		a.Key = secret.Text(strings.TrimSpace(string(key)))
		_, err = secret.NewBox(a.Key)
	}
	return a.explain(err)
}

var errUnexpectedFile = errors.New("no backup holds such a file")

func (a *Archive) smallFile(name string) ([]byte, error) {
	header, err := a.files.Next()
	if err != nil {
		return nil, err
	}
	if header.Name != name || header.Size > maxSmallFileBytes {
		return nil, errUnexpectedFile
	}
	return io.ReadAll(a.files)
}

// explain reports an error as damage to the backup, unless it is a disk error or a cancellation.
func (a *Archive) explain(err error) error {
	_, ofDisk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case ofDisk:
		return fmt.Errorf("cannot unpack the backup: %w", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is cut short; copy it again, or restore another backup", a.file.Name())
	default:
		return fmt.Errorf("%s is damaged; copy it again, or restore another backup", a.file.Name())
	}
}

// unpack writes the cluster into an empty data folder. It flushes nothing, as PostgreSQL does that before it recovers.
func (a *Archive) unpack(ctx context.Context, dir string) error {
	for ctx.Err() == nil {
		header, err := a.files.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, a.unzipped)
			return a.explain(err)
		}
		if err == nil {
			err = a.unpackFile(dir, header)
		}
		if err != nil {
			return a.explain(err)
		}
	}
	return ctx.Err()
}

// unpackFile makes no link, so no name can lead out of the folder.
func (a *Archive) unpackFile(dir string, header *tar.Header) error {
	if !strings.HasPrefix(path.Clean(header.Name), clusterName+"/") {
		return errUnexpectedFile
	}
	name := filepath.Join(dir, header.Name)
	if header.Typeflag == tar.TypeDir {
		return os.MkdirAll(name, 0o700)
	}
	if header.Typeflag != tar.TypeReg {
		return errUnexpectedFile
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, a.files); err != nil {
		return err
	}
	return file.Close()
}
