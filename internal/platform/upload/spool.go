package upload

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// File is a sheet.File on this server's disk. Close removes it.
type File struct {
	// Name is what the user called it. It is empty for a request's body.
	Name string
	disk *os.File
	size int64
}

func newFile() (*File, error) {
	disk, err := os.CreateTemp("", "hookledger-upload-")
	if err != nil {
		return nil, err
	}
	// A file with no name is gone once it is closed, also after a crash.
	if err := os.Remove(disk.Name()); err != nil {
		return nil, errors.Join(err, disk.Close())
	}
	return &File{disk: disk}, nil
}

// Spool copies a request's body to disk, so that a slow sender holds no transaction open.
func Spool(body io.Reader) (*File, error) {
	file, err := newFile()
	if err != nil {
		return nil, err
	}
	file.size, err = io.Copy(file.disk, io.LimitReader(body, sheet.MaxBytes+1))
	_, capped := errors.AsType[*http.MaxBytesError](err)
	_, ours := errors.AsType[*fs.PathError](err)
	switch {
	case capped || file.size > sheet.MaxBytes:
		err = sheet.ErrTooLarge
	case err == nil:
		return file, nil
	case !ours:
		err = fault.Invalid("file", "did not arrive whole; send it again")
	}
	file.Close()
	return nil, err
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(buffer []byte, offset int64) (int, error) { return f.disk.ReadAt(buffer, offset) }

// Size is in bytes.
func (f *File) Size() int64 { return f.size }

// Close removes the file from the disk. What Keep stored stays.
func (f *File) Close() { _ = f.disk.Close() }
