package sheet

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	// A full sheet of a million rows and twenty columns unpacks to less than this.
	maxUnpackedBytes = 1 << 30
	// The parts that are held whole (sheet list, styles) are kilobytes in a real workbook.
	maxSmallPartBytes = 8 << 20
	// archive/zip holds the whole directory, at several times its size in the file.
	maxDirectoryBytes = 1 << 20
)

// archive is the parts of a zip file, by partName.
type archive map[string]*zip.File

// partName gives one spelling to a name that programs write in any letter case, escaped or not, and with either slash.
func partName(written string) string {
	if unescaped, err := url.PathUnescape(written); err == nil {
		written = unescaped
	}
	return path.Join("/", strings.ToLower(strings.ReplaceAll(written, `\`, "/")))
}

func unzip(file File) (archive, error) {
	directory := &limitedFile{File: file, left: maxDirectoryBytes}
	zipped, err := zip.NewReader(directory, file.Size())
	if err != nil {
		return nil, err
	}
	directory.lifted = true
	parts := archive{}
	// archive/zip fails a part that unpacks to more than it states.
	var unpacked uint64
	for _, part := range zipped.File {
		if unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1); unpacked > maxUnpackedBytes {
			return nil, fault.TooLarge("the workbook unpacks to more than the limit of 1 GiB; save its data as CSV")
		}
		parts[partName(part.Name)] = part
	}
	return parts, nil
}

// limitedFile bounds what is read until it is lifted.
type limitedFile struct {
	File
	left   int
	lifted bool
}

func (m *limitedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if m.left -= len(buffer); m.left < 0 && !m.lifted {
		return 0, fault.TooLarge("the workbook has too many parts; save its data as CSV")
	}
	return m.File.ReadAt(buffer, offset)
}

// read hands a part over as UTF-8.
func (a archive) read(name string, use func(io.Reader) error) error {
	if a[name] == nil {
		return zip.ErrFormat
	}
	part, err := a[name].Open()
	if err != nil {
		return err
	}
	defer part.Close()
	return use(transform.NewReader(part, unicode.BOMOverride(transform.Nop)))
}

func (a archive) load(name string, into any) error {
	return a.read(name, func(part io.Reader) error {
		return xml.NewTokenDecoder(newTokens(io.LimitReader(part, maxSmallPartBytes), true)).Decode(into)
	})
}

func (a archive) stream(name string, use func(*tokens) error) error {
	return a.read(name, func(part io.Reader) error { return use(newTokens(part, false)) })
}

// link leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// is goes by the type's last word, which strict and transitional OOXML share.
func (l link) is(kind string) bool { return strings.EqualFold(path.Base(l.Type), kind) }

// links returns the links of a part, or with "/" those of the archive, each with its target's partName.
func (a archive) links(from string) ([]link, error) {
	var relationships struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(from)
	if err := a.load(folder+"_rels/"+name+".rels", &relationships); err != nil {
		return nil, err
	}
	for index, link := range relationships.Links {
		if strings.IndexAny(link.Target, `/\`) != 0 {
			link.Target = folder + link.Target
		}
		relationships.Links[index].Target = partName(link.Target)
	}
	return relationships.Links, nil
}

// mainPart names the part that lists a workbook's sheets.
func (a archive) mainPart() string {
	// Spreadsheets look in the usual place where these links are missing or broken.
	links, _ := a.links("/")
	for _, link := range links {
		if link.is("officeDocument") && a[link.Target] != nil {
			return link.Target
		}
	}
	return "/xl/workbook.xml"
}

// damaged reports an error as damage to the workbook, unless it is a disk error, a cancellation or a fault.
func damaged(err error) error {
	_, ours := errors.AsType[*fs.PathError](err)
	if err == nil || ours || fault.As(err) != nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return invalid("this is not a whole xlsx workbook; open it in a spreadsheet and save it again as .xlsx or CSV")
}
