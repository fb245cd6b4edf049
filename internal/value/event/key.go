package event

import (
	"strings"

	"github.com/hookledger/hookledger/internal/value/ident"
)

// Namespace is the space in which a provider's IDs are unique. Sources that share one share their keys.
type Namespace string

const sandboxPrefix = "smoke:"

// OutsideSandboxes is the SQL condition that a row's namespace is not a smoke run's.
const OutsideSandboxes = `namespace NOT LIKE '` + sandboxPrefix + `%'`

// SandboxNamespace is where a smoke run's keys live.
func SandboxNamespace(sandbox ident.Account) Namespace {
	return Namespace(sandboxPrefix + sandbox.String())
}

// Sandbox is the account that everything in this namespace is forced into. It is empty for real traffic.
func (n Namespace) Sandbox() ident.Account {
	if sandbox, ok := strings.CutPrefix(string(n), sandboxPrefix); ok {
		return ident.Account(sandbox)
	}
	return ""
}

// Key is an event, message or payment key: a provider's ID in its namespace.
type Key struct {
	Namespace Namespace `json:"namespace"`
	ID        string    `json:"id"`
}

// Renaming gives a message another provider's ID.
type Renaming struct {
	From string `json:"old_id"`
	To   string `json:"new_id"`
}

// Renamings is the SQL for a list of them in the parameter $2.
const Renamings = `json_to_recordset($2) renaming (old_id text, new_id text)`
