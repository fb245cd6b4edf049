package period

// LedgerLines lets a test count the rows read, which it can only do inside a transaction of its own.
var LedgerLines = ledgerLines
