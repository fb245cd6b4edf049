package views

import "strings"

// Column is a table's heading.
type Column string

// These marks cannot occur in a heading, and let plain headings stay plain strings.
const (
	numericMark = "\x00"
	unseenMark  = "\x01"
)

// Num heads a column of figures. Give its cells the class "num".
func Num(heading string) Column { return Column(numericMark + heading) }

// Unseen heads a column for screen readers only, such as one of buttons.
func Unseen(heading string) Column { return Column(unseenMark + heading) }

func (c Column) numeric() bool { return strings.HasPrefix(string(c), numericMark) }
func (c Column) unseen() bool  { return strings.HasPrefix(string(c), unseenMark) }
func (c Column) text() string  { return strings.TrimLeft(string(c), numericMark+unseenMark) }
