// Hookledger turns each signed webhook into one debit and one inbox row, however often it arrives.
package main

import (
	"os"

	"github.com/hookledger/hookledger/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
