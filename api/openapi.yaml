openapi: 3.1.0
info:
  title: Hookledger
  version: "1"
  description: |
    Hookledger bills a prepaid messaging reseller's customers from providers' webhooks. An event that arrives
    many times makes one debit and one inbox row.

    To read a balance, create a key in the console or with `hookledger key create`, and then:

        curl -H "Authorization: Bearer $KEY" https://hookledger.example.com/api/v1/accounts/acme

    - `x-roles` lists the roles that may call an operation. A customer's key reads its own account only.
      It gets the `Customer…` form of a record, which has no provider names or IDs.
    - Lists are newest first. Pass `next` back as `cursor` until it is null.
    - An unknown parameter or body field is refused. Replies may gain fields.
servers: [{url: /}]
security: [{key: []}]
tags: [{name: Webhooks}, {name: Accounts}, {name: Ledger}, {name: Payments}, {name: Reservations}, {name: Rates}, {name: Sources}, {name: Events}, {name: Inbox}, {name: Replays}, {name: Assurance}, {name: Imports}, {name: Reconciliation}, {name: Close}, {name: Destinations}, {name: Access}, {name: Audit}, {name: Server}]

paths:
  /webhooks/{source}:
    parameters: [{name: source, in: path, required: true, schema: {type: string}}]
    post:
      operationId: receive
      summary: Receive a provider's signed webhook
      description: >-
        The body and signature are the provider's own. The standard provider is signed as Standard Webhooks
        specifies, and webhook-id is its event ID. A 2xx means that the event is committed. The body limit is 4 MiB.
        If a custom source's mapping sets a reply, every success returns that text.
      tags: [Webhooks]
      security: []
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/StandardEvent"}}
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/ReceiptReply"}
        "400": {$ref: "#/components/responses/ReceiptReply"}
        "401": {$ref: "#/components/responses/ReceiptReply"}
        "403": {$ref: "#/components/responses/ReceiptReply"}
        "404": {$ref: "#/components/responses/ProblemReply"}
        "413": {$ref: "#/components/responses/ProblemReply"}
        default: {$ref: "#/components/responses/ReceiptReply"}
    get:
      operationId: handshake
      summary: Answer WhatsApp's verification challenge
      description: On a custom source, a GET carries an event and is handled like a POST.
      tags: [Webhooks]
      security: []
      parameters:
        - {name: hub.mode, in: query, schema: {type: string}}
        - {name: hub.verify_token, in: query, schema: {type: string}}
        - {name: hub.challenge, in: query, schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/TextReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts:
    get:
      operationId: listAccounts
      summary: List accounts
      tags: [Accounts]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/q"
        - {name: view, in: query, schema: {type: string, enum: [overdrawn, low, suspended]}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/AccountListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: createAccount
      summary: Open an account
      tags: [Accounts]
      x-roles: [finance, admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/AccountInput"}}}}
      responses: {"201": {$ref: "#/components/responses/AccountReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}:
    get:
      operationId: getAccount
      summary: Read an account and its balance
      tags: [Accounts]
      x-roles: [support, finance, operator, admin, customer]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/AccountOrCustomerAccountReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    patch:
      operationId: editAccount
      summary: Change an account's name, threshold or credit limit, or suspend it
      tags: [Accounts]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/AccountChangesInput"}}}}
      responses: {"200": {$ref: "#/components/responses/AccountReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/numbers:
    get:
      operationId: listNumbers
      summary: List our numbers
      tags: [Accounts]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/NumberListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: addNumber
      summary: Give a number to an account
      tags: [Accounts]
      x-roles: [finance, admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NumberInput"}}}}
      responses: {"201": {$ref: "#/components/responses/NumberReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/numbers/{address}/move:
    post:
      operationId: moveNumber
      summary: Move a number to another account, or change when its ownership starts
      tags: [Accounts]
      x-roles: [finance, admin]
      parameters: [{name: address, in: path, required: true, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NumberMoveInput"}}}}
      responses: {"200": {$ref: "#/components/responses/NumberReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/numbers/{address}:
    get:
      operationId: getNumber
      summary: Read a number's current and previous owners
      tags: [Accounts]
      x-roles: [support, finance, operator, admin]
      parameters: [{name: address, in: path, required: true, schema: {type: string}}]
      responses: {"200": {$ref: "#/components/responses/NumberOwnersReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    delete:
      operationId: removeNumber
      summary: Remove a number from its account
      tags: [Accounts]
      x-roles: [finance, admin]
      parameters: [{name: address, in: path, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payers:
    get:
      operationId: listPayers
      summary: List payers
      tags: [Accounts]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/PayerListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: addPayer
      summary: Map a payment provider's customer to an account
      tags: [Accounts]
      x-roles: [finance, admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PayerInput"}}}}
      responses: {"201": {$ref: "#/components/responses/PayerReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payers/{payer}:
    delete:
      operationId: removePayer
      summary: Remove a payer from its account
      tags: [Accounts]
      x-roles: [finance, admin]
      parameters: [{name: payer, in: path, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/ledger:
    get:
      operationId: listEntries
      summary: List entries
      tags: [Ledger]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/kindFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/findingFilter"
        - $ref: "#/components/parameters/refunded"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/EntryOrCustomerLedgerRowListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/ledger.csv:
    get:
      operationId: exportLedgerCSV
      summary: Export the matching entries as CSV
      tags: [Ledger]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/kindFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/findingFilter"
        - $ref: "#/components/parameters/refunded"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/ledger.xlsx:
    get:
      operationId: exportLedgerWorkbook
      summary: Export the matching entries as xlsx
      tags: [Ledger]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/kindFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/findingFilter"
        - $ref: "#/components/parameters/refunded"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/ledger/totals:
    get:
      operationId: getTotals
      summary: Total the matching entries by currency and kind
      tags: [Ledger]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/kindFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/findingFilter"
        - $ref: "#/components/parameters/refunded"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/TotalListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/ledger/{id}:
    get:
      operationId: getEntry
      summary: Read an entry
      tags: [Ledger]
      x-roles: [support, finance, operator, admin, customer]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/EntryDetailOrCustomerLedgerRowReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/topups:
    post:
      operationId: topUp
      summary: Top up an account
      tags: [Ledger]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/key"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PostingInput"}}}}
      responses: {"201": {$ref: "#/components/responses/EntryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/adjustments:
    post:
      operationId: adjust
      summary: Adjust a balance up or down
      description: Needs a reason.
      tags: [Ledger]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/key"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PostingInput"}}}}
      responses: {"201": {$ref: "#/components/responses/EntryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/ledger/{id}/refund:
    post:
      operationId: refund
      summary: Refund a debit
      description: A second refund is a 409.
      tags: [Ledger]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/key"
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"201": {$ref: "#/components/responses/EntryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/refunds:
    post:
      operationId: previewBulkRefund
      summary: Preview a refund of all matching debits
      description: "Records which debits match. No money moves until you confirm."
      tags: [Ledger]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/kindFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/findingFilter"
        - $ref: "#/components/parameters/refunded"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"201": {$ref: "#/components/responses/BulkRefundReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/refunds/{id}:
    get:
      operationId: getBulkRefund
      summary: Read a bulk refund
      tags: [Ledger]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/BulkRefundReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/refunds/{id}/confirm:
    post:
      operationId: runBulkRefund
      summary: Refund the previewed debits
      description: "Returns when every debit has been processed. If the connection drops, the refund still finishes. Safe to repeat."
      tags: [Ledger]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/BulkRefundReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/statement:
    get:
      operationId: getStatement
      summary: Read a statement
      description: "opening + amount = closing."
      tags: [Ledger]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/StatementReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/statement.csv:
    get:
      operationId: exportStatementCSV
      summary: Export a statement as CSV
      tags: [Ledger]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/audience"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/statement.xlsx:
    get:
      operationId: exportStatementWorkbook
      summary: Export a statement as xlsx
      tags: [Ledger]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/audience"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/balances:
    get:
      operationId: getBalances
      summary: Read an account's balance history
      tags: [Ledger]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/BalanceListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/{id}/spend:
    get:
      operationId: getSpend
      summary: Total an account's spend by corridor
      tags: [Ledger]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/SpendListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payments:
    get:
      operationId: listPayments
      summary: List payments
      description: "from and to filter by the time of payment. A payment that has only ever been held is not listed."
      tags: [Payments]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/paymentFilter"
        - $ref: "#/components/parameters/paymentView"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/PaymentListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payments.csv:
    get:
      operationId: exportPaymentsCSV
      summary: Export payments as CSV
      tags: [Payments]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/paymentFilter"
        - $ref: "#/components/parameters/paymentView"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payments.xlsx:
    get:
      operationId: exportPaymentsWorkbook
      summary: Export payments as xlsx
      tags: [Payments]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/paymentFilter"
        - $ref: "#/components/parameters/paymentView"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payments/{id}:
    get:
      operationId: getPayment
      summary: Read a payment
      description: "Takes our payment ID, the provider's, or the ID of one of its refunds or disputes."
      tags: [Payments]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/PaymentReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payments/{id}/correct:
    post:
      operationId: correctPayment
      summary: Correct a payment that the first release credited differently
      description: "Returns 409 unless the payment's `review` is `differs`."
      tags: [Payments]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/PaymentReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/payments/{id}/leave:
    post:
      operationId: leavePayment
      summary: Keep the first release's credit for a payment
      description: "Returns 409 unless the payment's `review` is `differs`."
      tags: [Payments]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/PaymentReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/rates:
    get:
      operationId: listRates
      summary: List rates
      description: A customer's key gets the current and future rates for its account. These are its own rates, and the default rates that those do not override.
      tags: [Rates]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/card"
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/directionFilter"
        - $ref: "#/components/parameters/channel"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/country"
        - $ref: "#/components/parameters/rateState"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/currency"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/RateListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: setRate
      summary: Add a rate or change its price
      description: A corridor's first price also covers past messages. A changed price starts now, unless you set `starts` or `retroactive`.
      tags: [Rates]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/retroactive"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/RateInput"}}}}
      responses: {"200": {$ref: "#/components/responses/RateReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/rates.csv:
    get:
      operationId: exportRatesCSV
      summary: Export rates as CSV that can be imported again
      tags: [Rates]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/card"
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/directionFilter"
        - $ref: "#/components/parameters/channel"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/country"
        - $ref: "#/components/parameters/rateState"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/currency"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/rates.xlsx:
    get:
      operationId: exportRatesWorkbook
      summary: Export rates as xlsx that can be imported again
      tags: [Rates]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/card"
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/directionFilter"
        - $ref: "#/components/parameters/channel"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/country"
        - $ref: "#/components/parameters/rateState"
        - $ref: "#/components/parameters/category"
        - $ref: "#/components/parameters/currency"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/rates/{id}:
    delete:
      operationId: deleteRate
      summary: Delete a rate
      description: The rate still applies to earlier messages, unless you set `retroactive`.
      tags: [Rates]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/retroactive"}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/rates/import:
    post:
      operationId: importRates
      summary: Merge a file into the rate cards
      description: "Columns: direction, channel, prefix or country, price, currency; optional account, category, starts. Twilio's and Meta's price lists can be uploaded unchanged. A refused file changes nothing."
      tags: [Rates]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/preview"
        - $ref: "#/components/parameters/retroactive"
        - {name: direction, in: query, schema: {type: string}, description: The value for every row if the file lacks this column.}
        - {name: channel, in: query, schema: {type: string}, description: The value for every row if the file lacks this column.}
        - {name: currency, in: query, schema: {type: string}, description: The value for every row if the file lacks this column.}
        - {name: starts, in: query, schema: {type: string}, description: The value for every row if the file lacks this column.}
        - {name: markup, in: query, schema: {type: string}, description: "In percent. The result is rounded to 8 places, halves up."}
        - {name: several, in: query, schema: {type: string, enum: [highest]}, description: "If the file has several prices for one corridor, take the highest. Without this, the file is refused."}
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses: {"200": {$ref: "#/components/responses/RateImportReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources:
    get:
      operationId: listSources
      summary: List sources
      tags: [Sources]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/SourceListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: createSource
      summary: Add a source
      tags: [Sources]
      x-roles: [admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SourceInput"}}}}
      responses: {"201": {$ref: "#/components/responses/NewSourceReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}:
    get:
      operationId: getSource
      summary: Read a source
      tags: [Sources]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: {"200": {$ref: "#/components/responses/SourceReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    patch:
      operationId: updateSource
      summary: Change a source's options
      tags: [Sources]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SourceOptionsInput"}}}}
      responses: {"200": {$ref: "#/components/responses/SourceReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/health:
    get:
      operationId: getHealth
      summary: Read a source's health over the last day
      tags: [Sources]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: {"200": {$ref: "#/components/responses/HealthReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/readback:
    post:
      operationId: readBack
      summary: Fetch the last day's messages from the provider now
      description: "Returns when the read-back finishes or fails. After 8 seconds it returns anyway, and the read-back continues in the background. Returns 409 if the source is paused or has no API key."
      tags: [Sources]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: {"200": {$ref: "#/components/responses/SourceReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    delete:
      operationId: removeReadBack
      summary: Remove the source's API key
      tags: [Sources]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/pause:
    post:
      operationId: pauseSource
      summary: Pause a source and hold its new events
      tags: [Sources]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/SourceReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/resume:
    post:
      operationId: resumeSource
      summary: Resume a source
      description: Returns 409 while the source has an open incident.
      tags: [Sources]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/SourceReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/mappings:
    get:
      operationId: listMappings
      summary: List the revisions of a custom source's mapping
      tags: [Sources]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/MappingListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/secrets:
    get:
      operationId: listSecrets
      summary: List a source's secrets without their values
      tags: [Sources]
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/SecretListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: addSecret
      summary: Add another secret to a source
      tags: [Sources]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SecretInput"}}}}
      responses: {"201": {$ref: "#/components/responses/SecretReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/secrets/{id}:
    delete:
      operationId: revokeSecret
      summary: Revoke a secret at once
      tags: [Sources]
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/id"
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/search:
    get:
      operationId: search
      summary: Find anything by an ID or number
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/q"}]
      responses: {"200": {$ref: "#/components/responses/SearchReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/stats:
    get:
      operationId: getStats
      summary: Count deliveries by origin and outcome
      description: Smoke runs are left out.
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/StatsReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/events:
    get:
      operationId: listEvents
      summary: List events
      description: "q is our ID, the provider's, a message ID or a number."
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/sourceFilter"
        - {name: state, in: query, schema: {type: string, enum: [applied, held, dismissed]}}
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/EventRowListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/events/{id}:
    get:
      operationId: getEvent
      summary: Read an event with its entry and inbox row
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/EventStoryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/deliveries:
    get:
      operationId: listDeliveries
      summary: List deliveries
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/outcomeFilter"
        - $ref: "#/components/parameters/originFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/DeliveryListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/deliveries/{id}:
    get:
      operationId: getDelivery
      summary: Read a delivery with its cause and request
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/DeliveryStoryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/deliveries/{id}/body:
    get:
      operationId: getRawBody
      summary: Download the request's exact body
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/BytesReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/conflicts:
    get:
      operationId: listConflicts
      summary: List conflicts
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [unreviewed, reviewed]}}
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/DeliveryListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/deliveries/{id}/review:
    post:
      operationId: reviewConflict
      summary: Mark a conflict or a refusal as reviewed, with its retries
      description: The reason is optional.
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/CountReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/held:
    get:
      operationId: listHeld
      summary: List held events
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      parameters:
        - {name: reason, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/sourceFilter"
        - {name: detail, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/HeldEventListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/held/causes:
    get:
      operationId: listCauses
      summary: Group held events by cause
      tags: [Events]
      x-roles: [support, finance, operator, admin]
      responses: {"200": {$ref: "#/components/responses/CauseListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/events/{id}/assign:
    post:
      operationId: assignEvent
      summary: Assign a held event to an account
      description: This applies to the whole message, including its later events. The worker then retries it.
      tags: [Events]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/AssignmentInput"}}}}
      responses: {"200": {$ref: "#/components/responses/EventStoryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/events/{id}/dismiss:
    post:
      operationId: dismissEvent
      summary: Dismiss a held event
      description: This applies to the whole message, including its later events.
      tags: [Events]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/EventStoryReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/quotes:
    post:
      operationId: quote
      summary: Quote a message's price and check that its account can send it
      description: "Nothing is reserved. If the account cannot send the message, the reply is still 200 and has a `reason`."
      tags: [Reservations]
      x-roles: [sender, finance, admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/QuoteInput"}}}}
      responses: {"200": {$ref: "#/components/responses/QuoteReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reservations:
    get:
      operationId: listReservations
      summary: List reservations
      tags: [Reservations]
      x-roles: [support, finance, operator, admin, customer, sender]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/referenceFilter"
        - {name: state, in: query, schema: {$ref: "#/components/schemas/ReservationState"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/ReservationListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: reserve
      summary: Reserve a message's price before sending it
      description: "Safe to retry. The same account, reference and body return the existing reservation in its current state, with the header Idempotent-Replayed. The same reference with a different body returns 409. A 402 has the `reason` insufficient_funds or suspended. A 422 may have the `reason` no_rate."
      tags: [Reservations]
      x-roles: [sender, finance, admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ReservationInput"}}}}
      responses: {"201": {$ref: "#/components/responses/GrantReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reservations/{id}:
    get:
      operationId: getReservation
      summary: Read a reservation
      tags: [Reservations]
      x-roles: [support, finance, operator, admin, customer, sender]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/ReservationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reservations/{id}/link:
    post:
      operationId: linkReservation
      summary: Link a reservation to the provider's message ID
      description: "If the message is already debited, the difference from the reserved price is posted. Returns 409 if the message has another account, recipient or reservation. Also returns 409 if it is inbound, dismissed, or over an hour older than the reservation."
      tags: [Reservations]
      x-roles: [sender, finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/LinkInput"}}}}
      responses: {"200": {$ref: "#/components/responses/ReservationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reservations/{id}/release:
    post:
      operationId: releaseReservation
      summary: Release an open reservation
      description: "A reservation that is not open is returned unchanged."
      tags: [Reservations]
      x-roles: [sender, finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/ReservationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/inbox:
    get:
      operationId: listMessages
      summary: List messages
      tags: [Inbox]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/referenceFilter"
        - $ref: "#/components/parameters/threadFilter"
        - $ref: "#/components/parameters/numberFilter"
        - $ref: "#/components/parameters/textFilter"
        - $ref: "#/components/parameters/billingFilter"
        - $ref: "#/components/parameters/inboxOrder"
        - $ref: "#/components/parameters/directionFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/MessageOrCustomerMessageListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/inbox.csv:
    get:
      operationId: exportMessagesCSV
      summary: Export the matching messages as CSV
      tags: [Inbox]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/referenceFilter"
        - $ref: "#/components/parameters/threadFilter"
        - $ref: "#/components/parameters/numberFilter"
        - $ref: "#/components/parameters/textFilter"
        - $ref: "#/components/parameters/billingFilter"
        - $ref: "#/components/parameters/inboxOrder"
        - $ref: "#/components/parameters/directionFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/inbox.xlsx:
    get:
      operationId: exportMessagesWorkbook
      summary: Export the matching messages as xlsx
      tags: [Inbox]
      x-roles: [finance, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/referenceFilter"
        - $ref: "#/components/parameters/threadFilter"
        - $ref: "#/components/parameters/numberFilter"
        - $ref: "#/components/parameters/textFilter"
        - $ref: "#/components/parameters/billingFilter"
        - $ref: "#/components/parameters/inboxOrder"
        - $ref: "#/components/parameters/directionFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/inbox/{id}:
    get:
      operationId: getMessage
      summary: Read a message with its events, entries and deliveries
      tags: [Inbox]
      x-roles: [support, finance, operator, admin, customer]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/MessageStoryOrCustomerMessageReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/threads:
    get:
      operationId: listThreads
      summary: List threads by their last message
      tags: [Inbox]
      x-roles: [support, finance, operator, admin, customer]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/numberFilter"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/ThreadListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/threads/{id}:
    get:
      operationId: getThread
      summary: Read a thread
      tags: [Inbox]
      x-roles: [support, finance, operator, admin, customer]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/ThreadReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/events/{id}/replay:
    post:
      operationId: replayEvent
      summary: Replay an event
      description: The stored request is checked and applied again. Returns 410 if retention has deleted it.
      tags: [Replays]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/ReplayReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/deliveries/{id}/replay:
    post:
      operationId: replayDelivery
      summary: Replay a delivery
      description: The stored request is checked and applied again. Returns 410 if retention has deleted it.
      tags: [Replays]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/ReplayReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/replays:
    get:
      operationId: listBulkReplays
      summary: List bulk replays
      tags: [Replays]
      x-roles: [operator, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/BulkReplayListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: previewBulkReplay
      summary: Preview a replay of all matching deliveries
      description: "A large selection returns with the `state` previewing. Poll it until the state is ready."
      tags: [Replays]
      x-roles: [operator, admin]
      parameters:
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/outcomeFilter"
        - $ref: "#/components/parameters/originFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"201": {$ref: "#/components/responses/BulkReplayReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/replays/{id}:
    get:
      operationId: getBulkReplay
      summary: Read a bulk replay's progress
      tags: [Replays]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/BulkReplayReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/replays/{id}/start:
    post:
      operationId: startBulkReplay
      summary: Start a previewed replay
      tags: [Replays]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/BulkReplayReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/replays/{id}/cancel:
    post:
      operationId: cancelBulkReplay
      summary: Cancel a bulk replay
      tags: [Replays]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/BulkReplayReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/smoke:
    get:
      operationId: listSmokeRuns
      summary: List a source's smoke runs
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/SmokeRunListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: runSmoke
      summary: Run the duplicate smoke test
      description: A failed run also returns 200. Check `result`.
      tags: [Assurance]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: {"200": {$ref: "#/components/responses/SmokeRunReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/smoke/{id}:
    get:
      operationId: getSmokeRun
      summary: Read a smoke run
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/SmokeRunReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/smoke/{id}/evidence.csv:
    get:
      operationId: exportEvidenceCSV
      summary: Export a smoke run's evidence as CSV
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/smoke/{id}/evidence.xlsx:
    get:
      operationId: exportEvidenceWorkbook
      summary: Export a smoke run's evidence as xlsx
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/sources/{name}/readiness:
    get:
      operationId: getReadiness
      summary: Answer the six readiness questions
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/name"}]
      responses: {"200": {$ref: "#/components/responses/ReadinessReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/verify:
    get:
      operationId: getLatestCheck
      summary: Read the latest check of the books
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      responses: {"200": {$ref: "#/components/responses/CheckReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: verify
      summary: Check the books now
      tags: [Assurance]
      x-roles: [finance, admin]
      responses: {"200": {$ref: "#/components/responses/CheckReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/incidents:
    get:
      operationId: listIncidents
      summary: List incidents
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, closed]}}
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/IncidentListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/incidents/{id}:
    get:
      operationId: getIncident
      summary: Read an incident
      tags: [Assurance]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/IncidentReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/incidents/{id}/refund:
    post:
      operationId: refundIncident
      summary: Refund or reverse an incident's duplicate entry
      description: "A second call returns 409."
      tags: [Assurance]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/IncidentReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/incidents/{id}/dismiss:
    post:
      operationId: dismissIncident
      summary: Dismiss an incident without moving money
      tags: [Assurance]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/IncidentReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reviews:
    get:
      operationId: listReviews
      summary: List volume reviews
      tags: [Assurance]
      x-roles: [finance, admin]
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, approved]}}
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/ReviewListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reviews/{id}:
    get:
      operationId: getReview
      summary: Read a review and what blocks it
      tags: [Assurance]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/ReviewCaseReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reviews/{id}/approve:
    post:
      operationId: approveReview
      summary: Approve a review
      description: "Returns 409 with a list of the blockers, if there are any."
      tags: [Assurance]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/ReviewReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/thresholds:
    get:
      operationId: listThresholds
      summary: List review thresholds
      tags: [Assurance]
      x-roles: [finance, admin]
      responses: {"200": {$ref: "#/components/responses/ThresholdListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: setThreshold
      summary: Set a currency's review threshold
      tags: [Assurance]
      x-roles: [finance, admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ThresholdInput"}}}}
      responses: {"200": {$ref: "#/components/responses/ThresholdReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/settled/import:
    post:
      operationId: importSettled
      summary: Mark IDs as settled by an earlier system
      description: "Columns: source, and message_id or payment_id."
      tags: [Imports]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/preview"}]
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses: {"200": {$ref: "#/components/responses/ImportReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/accounts/import:
    post:
      operationId: importAccounts
      summary: Import accounts with numbers and opening balances
      tags: [Imports]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/preview"}]
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses: {"200": {$ref: "#/components/responses/ImportReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/adjustments/import:
    post:
      operationId: importAdjustments
      summary: Import adjustments
      description: Each row's reference is posted once.
      tags: [Imports]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/preview"}]
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses: {"200": {$ref: "#/components/responses/ImportReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations:
    get:
      operationId: listReconciliations
      summary: List reconciliations
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/ReconciliationListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: compareLog
      summary: Compare a provider's message log, or Stripe's export of payments, with the books
      description: "Moves no money. Needs source, from and to. Common column names, including Twilio's, are recognised. Use the column_ parameters for other headers. An unreadable row is listed. A file from another source is refused."
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/sourceFilter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - {name: column_message_id, in: query, schema: {type: string}}
        - {name: column_time, in: query, schema: {type: string}}
        - {name: column_from, in: query, schema: {type: string}}
        - {name: column_to, in: query, schema: {type: string}}
        - {name: column_status, in: query, schema: {type: string}}
        - {name: column_direction, in: query, schema: {type: string}}
        - {name: column_segments, in: query, schema: {type: string}}
        - {name: column_cost, in: query, schema: {type: string}}
        - {name: column_charge, in: query, schema: {type: string}}
        - {name: column_currency, in: query, schema: {type: string}}
        - {name: column_text, in: query, schema: {type: string}}
        - {name: column_error_code, in: query, schema: {type: string}}
        - {name: column_account, in: query, schema: {type: string}}
        - {name: column_channel, in: query, schema: {type: string}}
        - {name: column_category, in: query, schema: {type: string}}
        - {name: log_currency, in: query, schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses: {"201": {$ref: "#/components/responses/ReconciliationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations/{id}:
    get:
      operationId: getReconciliation
      summary: Read a reconciliation
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/ReconciliationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations/{id}/rows:
    get:
      operationId: listLogRows
      summary: List one class of rows in the order of the file
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/class"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/LogRowListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations/{id}/rows.csv:
    get:
      operationId: exportLogRowsCSV
      summary: Export one class of rows as CSV
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/class"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations/{id}/rows.xlsx:
    get:
      operationId: exportLogRowsWorkbook
      summary: Export one class of rows as xlsx
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/class"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations/{id}/preview:
    post:
      operationId: previewLost
      summary: Preview the lost messages again
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/ReconciliationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/reconciliations/{id}/confirm:
    post:
      operationId: postLost
      summary: Post the previewed lost messages
      description: "Runs in the background, and is safe to repeat."
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/LostInput"}}}}
      responses: {"200": {$ref: "#/components/responses/ReconciliationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/outages:
    get:
      operationId: listOutages
      summary: List the outages that still need reconciling
      tags: [Reconciliation]
      x-roles: [support, finance, operator, admin]
      responses: {"200": {$ref: "#/components/responses/OutageListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/outages/{id}/dismiss:
    post:
      operationId: dismissOutage
      summary: Dismiss an outage and list those that are left
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/OutageListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/corrections:
    get:
      operationId: listCorrections
      summary: List corrections
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/CorrectionListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: previewCorrection
      summary: Preview a repricing of all matching debits
      description: Moves no money. Poll it until its `stage` is previewed. With a reconciliation or the view segments_assumed, only counts are corrected and each debit keeps its own rate.
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/accountFilter"
        - $ref: "#/components/parameters/event"
        - $ref: "#/components/parameters/message_id"
        - $ref: "#/components/parameters/kindFilter"
        - $ref: "#/components/parameters/statusFilter"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/reconciliationFilter"
        - $ref: "#/components/parameters/findingFilter"
        - $ref: "#/components/parameters/refunded"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"201": {$ref: "#/components/responses/CorrectionReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/corrections/{id}:
    get:
      operationId: getCorrection
      summary: Read a correction
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/CorrectionReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/corrections/{id}/changes:
    get:
      operationId: listChanges
      summary: List the debits that a correction changes
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/ChangeListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/corrections/{id}/changes.csv:
    get:
      operationId: exportChangesCSV
      summary: Export the debits that a correction changes as CSV
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/corrections/{id}/changes.xlsx:
    get:
      operationId: exportChangesWorkbook
      summary: Export the debits that a correction changes as xlsx
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/corrections/{id}/confirm:
    post:
      operationId: postCorrection
      summary: Post the previewed adjustments
      description: "Runs in the background, and is safe to repeat."
      tags: [Reconciliation]
      x-roles: [finance, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/CorrectionReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close:
    get:
      operationId: getClose
      summary: Read a period's totals by currency
      description: "This does not close the period. For a closed period it returns the saved report."
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CloseReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: closePeriod
      summary: Close a period
      description: "Saves the period's report permanently, with a list of the items still open. Returns 409 if the period has not ended. Safe to repeat."
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CloseReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close.csv:
    get:
      operationId: exportCloseCSV
      summary: Export a period's totals as CSV
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close.xlsx:
    get:
      operationId: exportCloseWorkbook
      summary: Export a period's totals as xlsx
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/accounts:
    get:
      operationId: listCloseLines
      summary: List a period's figures in order of account
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/CloseLineListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/accounts.csv:
    get:
      operationId: exportCloseLinesCSV
      summary: Export a period's figures by account as CSV
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/accounts.xlsx:
    get:
      operationId: exportCloseLinesWorkbook
      summary: Export a period's figures by account as xlsx
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/journal.csv:
    get:
      operationId: exportJournalCSV
      summary: Export the journal entry that books a period as CSV
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/journal.xlsx:
    get:
      operationId: exportJournalWorkbook
      summary: Export the journal entry that books a period as xlsx
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/late:
    get:
      operationId: listLate
      summary: List a period's late postings from the oldest
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/LatePostingListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/late.csv:
    get:
      operationId: exportLateCSV
      summary: Export a period's late postings as CSV
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/CSVReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/close/late.xlsx:
    get:
      operationId: exportLateWorkbook
      summary: Export a period's late postings as xlsx
      tags: [Close]
      x-roles: [finance, admin]
      parameters:
        - $ref: "#/components/parameters/month"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses: {"200": {$ref: "#/components/responses/WorkbookReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations:
    get:
      operationId: listDestinations
      summary: List destinations
      tags: [Destinations]
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/DestinationRowListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: createDestination
      summary: Add a destination
      tags: [Destinations]
      x-roles: [admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/DestinationInput"}}}}
      responses: {"201": {$ref: "#/components/responses/NewDestinationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}:
    get:
      operationId: getDestination
      summary: Read a destination
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/DestinationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    patch:
      operationId: changeDestination
      summary: Change a destination's URL, name or types, or disable or enable it
      description: The signing secret does not change. If the URL changes, waiting notifications go to the new one at once.
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/DestinationChangesInput"}}}}
      responses: {"200": {$ref: "#/components/responses/DestinationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    delete:
      operationId: deleteDestination
      summary: Delete a destination, with its secret and its notifications
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}/disable:
    post:
      operationId: disableDestination
      summary: Stop sending to a destination
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/DestinationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}/enable:
    post:
      operationId: enableDestination
      summary: Send to a destination again
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/DestinationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}/rotate:
    post:
      operationId: rotateDestination
      summary: Make a new signing secret
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/RotationInput"}}}}
      responses: {"200": {$ref: "#/components/responses/NewDestinationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}/test:
    post:
      operationId: testDestination
      summary: Queue a test notification
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/NotificationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}/resend:
    post:
      operationId: resendFailed
      summary: Resend every failed notification
      tags: [Destinations]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/CountReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/destinations/{id}/notifications:
    get:
      operationId: listNotifications
      summary: List a destination's notifications
      tags: [Destinations]
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: state, in: query, schema: {type: string, enum: [waiting, sent, failed]}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/NotificationListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/events/{id}/notifications:
    get:
      operationId: listEventNotifications
      summary: List the notifications that an event caused
      tags: [Destinations]
      x-roles: [support, finance, operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/NotificationListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/notifications/{id}/resend:
    post:
      operationId: resend
      summary: Resend a notification under the same ID
      tags: [Destinations]
      x-roles: [operator, admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/NotificationReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/erasures:
    post:
      operationId: erasePerson
      summary: Erase a person's number and messages
      description: Removes the number and message texts from every table. Ledger entries and deduplication keys are kept. If the request fails, send it again to finish.
      tags: [Inbox]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/preview"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ErasureInput"}}}}
      responses: {"200": {$ref: "#/components/responses/ErasureReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/users:
    get:
      operationId: listUsers
      summary: List users
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses: {"200": {$ref: "#/components/responses/UserListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: createUser
      summary: Add a user
      description: Without a password, the reply has a link at which the user chooses one.
      tags: [Access]
      x-roles: [admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/UserInput"}}}}
      responses: {"201": {$ref: "#/components/responses/UserLinkReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/users/{id}:
    get:
      operationId: getUser
      summary: Read a user
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/UserReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    patch:
      operationId: changeUser
      summary: Change a user's roles, or disable or enable the user
      description: The last admin who can sign in cannot be disabled or lose the role.
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/UserChangesInput"}}}}
      responses: {"200": {$ref: "#/components/responses/UserReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    delete:
      operationId: removeUser
      summary: Disable a user
      description: The record stays, as the audit log names it.
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/users/{id}/disable:
    post:
      operationId: disableUser
      summary: Disable a user, with a reason
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/UserReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/users/{id}/enable:
    post:
      operationId: enableUser
      summary: Let a user sign in again
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/UserReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/users/{id}/reset:
    post:
      operationId: resetUser
      summary: Create a password reset link
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/UserLinkReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/keys:
    get:
      operationId: listKeys
      summary: List API keys
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses: {"200": {$ref: "#/components/responses/KeyListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    post:
      operationId: createKey
      summary: Make an API key
      tags: [Access]
      x-roles: [admin]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/KeyInput"}}}}
      responses: {"201": {$ref: "#/components/responses/NewKeyReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/keys/{id}:
    get:
      operationId: getKey
      summary: Read an API key
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"200": {$ref: "#/components/responses/KeyReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    patch:
      operationId: changeKey
      summary: Change or disable an API key
      description: The change applies from the next request on every server. The last admin, among keys and users, cannot be disabled or lose the role.
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/KeyChangesInput"}}}}
      responses: {"200": {$ref: "#/components/responses/KeyReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
    delete:
      operationId: removeKey
      summary: Permanently disable an API key
      description: The record stays, as the audit log names it.
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/keys/{id}/disable:
    post:
      operationId: disableKey
      summary: Permanently disable an API key, with a reason
      tags: [Access]
      x-roles: [admin]
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses: {"200": {$ref: "#/components/responses/KeyReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/audit:
    get:
      operationId: listAudit
      summary: List the audit log
      tags: [Audit]
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/q"
        - {name: actor, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {type: string}}
        - {name: subject, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses: {"200": {$ref: "#/components/responses/AuditListReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /api/v1/openapi.yaml:
    get:
      operationId: describe
      summary: Read this description
      tags: [Server]
      security: []
      responses: {"200": {description: This file., content: {application/yaml: {}}}}
  /healthz:
    get:
      operationId: alive
      summary: Check that the process is alive
      tags: [Server]
      security: []
      responses: {"200": {$ref: "#/components/responses/TextReply"}}
    head:
      operationId: aliveHead
      summary: Check that the process is alive, with no body
      tags: [Server]
      security: []
      responses: {"200": {description: Alive.}}
  /readyz:
    head:
      operationId: readyHead
      summary: Check that webhooks can be stored, with no body
      tags: [Server]
      security: []
      responses: {"200": {description: Ready.}, "503": {description: Not ready.}}
    get:
      operationId: ready
      summary: Check that webhooks can be stored
      tags: [Server]
      security: []
      responses: {"200": {$ref: "#/components/responses/TextReply"}, default: {$ref: "#/components/responses/ProblemReply"}}
  /metrics:
    get:
      operationId: metrics
      summary: Read Prometheus metrics
      description: While the database is down, a key that passed its last check here is still accepted.
      tags: [Server]
      x-roles: [support, finance, operator, admin]
      responses: {"200": {$ref: "#/components/responses/TextReply"}, default: {$ref: "#/components/responses/ProblemReply"}}

webhooks:
  notification:
    post:
      operationId: notify
      summary: A notification sent to a destination
      description: >-
        Signed as Standard Webhooks specifies. webhook-id is the same on every retry. A destination
        that belongs to an account gets the Customer forms of messages and entries. timestamp is when it was
        queued, and rises strictly within an account's entries.
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, schema: {type: integer}}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [type, timestamp, data]
              properties:
                type: {type: string, examples: [message.received, message.status, ledger.posted, account.low_balance, account.recovered, account.exhausted]}
                timestamp: {$ref: "#/components/schemas/Time"}
                data: {type: object}
      responses:
        2XX: {description: Accepted.}
        "410": {description: The destination is disabled.}
        default: {description: "Retried. A 429, or Retry-After on any refusal, pauses the whole destination."}

# Client generators give all components one namespace. So a response's name ends in Reply,
# and that of a parameter named like a schema ends in Filter.
components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: An API key from the console or from hookledger key create.}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    key:
      name: Idempotency-Key
      in: header
      required: true
      schema: {type: string, maxLength: 255}
      description: >-
        Makes a retry safe. The same key, path and body return the first reply, with the header Idempotent-Replayed.
        The same key with a different request returns 422. Each caller has its own keys. Optional if the body has a reference or a payment_id.
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
    cursor: {name: cursor, in: query, schema: {type: string}, description: The previous page's next.}
    from: {name: from, in: query, schema: {type: string}, description: "Inclusive. RFC 3339, or a date or time in UTC."}
    to: {name: to, in: query, schema: {type: string}, description: Exclusive.}
    inboxOrder: {name: order, in: query, schema: {type: string, enum: [filed, occurred], default: filed}, description: "The time to sort by, newest first. from and to filter on the same time."}
    referenceFilter: {name: reference, in: query, schema: {type: string}, description: "The reference that your platform gave the reservation."}
    threadFilter: {name: thread, in: query, schema: {type: string}}
    textFilter: {name: text, in: query, schema: {type: string}}
    billingFilter: {name: billing, in: query, schema: {type: string, enum: [awaiting_terms]}, description: Delivered messages that cannot be billed until the provider sends pricing details.}
    accountFilter: {name: account, in: query, schema: {type: string}}
    sourceFilter: {name: source, in: query, schema: {type: string}}
    q: {name: q, in: query, schema: {type: string}, description: What to search for.}
    event: {name: event, in: query, schema: {type: string}, description: "Our event ID. The ledger also takes a provider's, from a staff key."}
    message_id: {name: message_id, in: query, schema: {type: string}, description: "The provider's ID from a staff key, ours from a customer's."}
    kindFilter: {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}}
    statusFilter: {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
    view: {name: view, in: query, schema: {type: string, enum: [debited_but_failed, amount_differs, segments_assumed, below_cost]}, description: For staff keys only.}
    paymentFilter: {name: payment_id, in: query, schema: {type: string}, description: "The provider's ID."}
    paymentView: {name: view, in: query, schema: {type: string, enum: [worth_differs, refunded, disputed]}}
    audience: {name: audience, in: query, schema: {type: string, enum: [staff, customer]}, description: "For staff keys only. A customer's statement has no provider details or staff notes."}
    reconciliationFilter: {name: reconciliation, in: query, schema: {type: string}, description: Only what that reconciliation lists. For staff keys only.}
    findingFilter: {name: finding, in: query, schema: {type: string, enum: [segments, cost, account, not_billable_in_log, not_in_log]}, description: Why the reconciliation lists the debits; segments by default.}
    refunded: {name: refunded, in: query, schema: {type: boolean}}
    outcomeFilter:
      name: outcome
      in: query
      description: "turned_away is rejected_signature, rejected_malformed, dropped and conflict together."
      schema: {type: string, enum: [accepted, duplicate, conflict, held, dropped, rejected_signature, rejected_window, rejected_malformed, turned_away]}
    originFilter: {name: origin, in: query, schema: {$ref: "#/components/schemas/Origin"}}
    directionFilter: {name: direction, in: query, schema: {$ref: "#/components/schemas/Direction"}}
    numberFilter: {name: number, in: query, schema: {type: string}, description: "A phone number, however it is typed."}
    month: {name: month, in: query, schema: {type: string}, description: "A UTC month such as 2026-01, in place of from and to."}
    class: {name: class, in: query, schema: {type: string, enum: [matched, lost, not_in_log, listed_twice, differs, unreadable]}, description: lost by default.}
    card: {name: card, in: query, schema: {type: string, enum: [default, account]}}
    channel: {name: channel, in: query, schema: {type: string}}
    prefix: {name: prefix, in: query, schema: {type: string}}
    country: {name: country, in: query, schema: {type: string}, description: An ISO code or English name.}
    rateState: {name: state, in: query, schema: {type: string, enum: [present, future, past]}, description: Deleted rates are listed only under past.}
    retroactive: {name: retroactive, in: query, schema: {type: boolean, default: false}, description: "Apply the change to past messages too."}
    category: {name: category, in: query, schema: {type: string}}
    currency: {name: currency, in: query, schema: {type: string}}
    preview: {name: preview, in: query, schema: {type: boolean, default: false}, description: "Report what would change without changing it."}

  requestBodies:
    Reason:
      description: The reason, for the audit log.
      content: {application/json: {schema: {$ref: "#/components/schemas/ReasonInput"}}}
    File:
      description: CSV or an xlsx workbook of up to 100 MiB, whatever the Content-Type says.
      required: true
      content: {text/csv: {}, "*/*": {}}

  responses:
    ProblemReply:
      description: >-
        400 unreadable, 401 no valid key, 403 outside the key's roles, 404 unknown, 405 wrong method, 409 exists,
        done already or blocked, 410 expired, 413 too large, 422 bad input, 503 try again after Retry-After.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    ReceiptReply:
      description: >-
        The outcome, or one for each event of a request that has many. 400 is malformed, 401 a wrong signature
        and 403 a signed time outside the window, unless the provider needs another status. 503 means send it again.
      headers:
        Hookledger-Outcome: {description: Set if the request had one event., schema: {$ref: "#/components/schemas/Outcome"}}
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/Receipt"
              - {type: object, required: [events], properties: {events: {type: array, items: {$ref: "#/components/schemas/Receipt"}}}}
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
    TextReply: {description: Plain text., content: {text/plain: {}}}
    BytesReply: {description: The bytes as they arrived., content: {application/octet-stream: {}}}
    CSVReply: {description: UTF-8 with a header row. A download that fails midway has its connection cut., content: {text/csv: {}}}
    WorkbookReply: {description: An xlsx workbook., content: {application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}}}
    AccountReply:
      description: The account.
      content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
    AccountListReply:
      description: The account list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Account"}}}}}}
    AccountOrCustomerAccountReply:
      description: The account. A customer's key gets the customer form.
      content: {application/json: {schema: {anyOf: [{$ref: "#/components/schemas/Account"}, {$ref: "#/components/schemas/CustomerAccount"}]}}}
    AuditListReply:
      description: The audit list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Audit"}}}}}}
    BalanceListReply:
      description: The balance list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Balance"}}}}}}
    BulkRefundReply:
      description: The bulk refund.
      content: {application/json: {schema: {$ref: "#/components/schemas/BulkRefund"}}}
    BulkReplayReply:
      description: The bulk replay.
      content: {application/json: {schema: {$ref: "#/components/schemas/BulkReplay"}}}
    BulkReplayListReply:
      description: The bulk replay list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/BulkReplay"}}}}}}
    CauseListReply:
      description: Held events grouped by cause.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Cause"}}}}}}
    ChangeListReply:
      description: A page of the debits that the correction changes.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Change"}}}}}}
    CheckReply:
      description: The result of checking the books.
      content: {application/json: {schema: {$ref: "#/components/schemas/Check"}}}
    CloseReply:
      description: The period's totals.
      content: {application/json: {schema: {$ref: "#/components/schemas/Close"}}}
    CloseLineListReply:
      description: A page of the period's figures by account.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/CloseLine"}}}}}}
    CorrectionReply:
      description: The correction.
      content: {application/json: {schema: {$ref: "#/components/schemas/Correction"}}}
    CorrectionListReply:
      description: The correction list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Correction"}}}}}}
    CountReply:
      description: The count.
      content: {application/json: {schema: {$ref: "#/components/schemas/Count"}}}
    DeliveryListReply:
      description: The delivery list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Delivery"}}}}}}
    DeliveryStoryReply:
      description: The delivery with its request.
      content: {application/json: {schema: {$ref: "#/components/schemas/DeliveryStory"}}}
    DestinationReply:
      description: The destination.
      content: {application/json: {schema: {$ref: "#/components/schemas/Destination"}}}
    DestinationRowListReply:
      description: A page of destinations.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/DestinationRow"}}}}}}
    EntryReply:
      description: The entry.
      content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
    EntryDetailOrCustomerLedgerRowReply:
      description: The entry with its corrections. A customer's key gets the customer form.
      content: {application/json: {schema: {anyOf: [{$ref: "#/components/schemas/EntryDetail"}, {$ref: "#/components/schemas/CustomerLedgerRow"}]}}}
    EntryOrCustomerLedgerRowListReply:
      description: A page of entries. A customer's key gets the customer form.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {anyOf: [{$ref: "#/components/schemas/Entry"}, {$ref: "#/components/schemas/CustomerLedgerRow"}]}}}}}}
    EventRowListReply:
      description: A page of events.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/EventRow"}}}}}}
    EventStoryReply:
      description: The event with its message, entry and deliveries.
      content: {application/json: {schema: {$ref: "#/components/schemas/EventStory"}}}
    HealthReply:
      description: The health.
      content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
    HeldEventListReply:
      description: The held event list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/HeldEvent"}}}}}}
    ImportReply:
      description: The import.
      content: {application/json: {schema: {$ref: "#/components/schemas/Import"}}}
    IncidentReply:
      description: The incident.
      content: {application/json: {schema: {$ref: "#/components/schemas/Incident"}}}
    IncidentListReply:
      description: The incident list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Incident"}}}}}}
    LatePostingListReply:
      description: The late posting list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/LatePosting"}}}}}}
    LogRowListReply:
      description: A page of the reconciliation's rows.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/LogRow"}}}}}}
    MessageOrCustomerMessageListReply:
      description: A page of messages. A customer's key gets the customer form.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {anyOf: [{$ref: "#/components/schemas/Message"}, {$ref: "#/components/schemas/CustomerMessage"}]}}}}}}
    MessageStoryOrCustomerMessageReply:
      description: The message with its history. A customer's key gets the customer form.
      content: {application/json: {schema: {anyOf: [{$ref: "#/components/schemas/MessageStory"}, {$ref: "#/components/schemas/CustomerMessage"}]}}}
    UserReply:
      description: The user.
      content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
    UserListReply:
      description: The user list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/User"}}}}}}
    UserLinkReply:
      description: The user, and any link to pass on.
      content: {application/json: {schema: {$ref: "#/components/schemas/UserLink"}}}
    KeyReply:
      description: The API key.
      content: {application/json: {schema: {$ref: "#/components/schemas/APIKey"}}}
    KeyListReply:
      description: The API key list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/APIKey"}}}}}}
    NewKeyReply:
      description: The new API key.
      content: {application/json: {schema: {$ref: "#/components/schemas/NewKey"}}}
    NewDestinationReply:
      description: The new destination.
      content: {application/json: {schema: {$ref: "#/components/schemas/NewDestination"}}}
    NewSourceReply:
      description: The new source.
      content: {application/json: {schema: {$ref: "#/components/schemas/NewSource"}}}
    NotificationReply:
      description: The notification.
      content: {application/json: {schema: {$ref: "#/components/schemas/Notification"}}}
    NotificationListReply:
      description: The notification list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Notification"}}}}}}
    NumberReply:
      description: The number.
      content: {application/json: {schema: {$ref: "#/components/schemas/Number"}}}
    NumberOwnersReply:
      description: The number's owners.
      content: {application/json: {schema: {$ref: "#/components/schemas/NumberOwners"}}}
    NumberListReply:
      description: The number list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Number"}}}}}}
    OutageListReply:
      description: The outage list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Outage"}}}}}}
    QuoteReply:
      description: The price, and whether the account can send the message.
      content: {application/json: {schema: {$ref: "#/components/schemas/Quote"}}}
    GrantReply:
      description: The reservation, and what to pass to the provider with the message.
      content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}
    ReservationReply:
      description: The reservation.
      content: {application/json: {schema: {$ref: "#/components/schemas/Reservation"}}}
    ReservationListReply:
      description: A page of reservations.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Reservation"}}}}}}
    PayerReply:
      description: The payer.
      content: {application/json: {schema: {$ref: "#/components/schemas/Payer"}}}
    PayerListReply:
      description: The payer list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Payer"}}}}}}
    PaymentReply:
      description: The payment.
      content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}
    PaymentListReply:
      description: The payment list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Payment"}}}}}}
    RateReply:
      description: The rate.
      content: {application/json: {schema: {$ref: "#/components/schemas/Rate"}}}
    RateImportReply:
      description: The rate import.
      content: {application/json: {schema: {$ref: "#/components/schemas/RateImport"}}}
    RateListReply:
      description: The rate list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Rate"}}}}}}
    ReadinessReply:
      description: The readiness.
      content: {application/json: {schema: {$ref: "#/components/schemas/Readiness"}}}
    ReconciliationReply:
      description: The reconciliation.
      content: {application/json: {schema: {$ref: "#/components/schemas/Reconciliation"}}}
    ReconciliationListReply:
      description: The reconciliation list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Reconciliation"}}}}}}
    ReplayReply:
      description: The replay.
      content: {application/json: {schema: {$ref: "#/components/schemas/Replay"}}}
    ReviewReply:
      description: The review.
      content: {application/json: {schema: {$ref: "#/components/schemas/Review"}}}
    ReviewCaseReply:
      description: The review with its blockers.
      content: {application/json: {schema: {$ref: "#/components/schemas/ReviewCase"}}}
    ReviewListReply:
      description: The review list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Review"}}}}}}
    SearchReply:
      description: The search results.
      content: {application/json: {schema: {$ref: "#/components/schemas/Search"}}}
    SecretReply:
      description: The secret.
      content: {application/json: {schema: {$ref: "#/components/schemas/Secret"}}}
    MappingListReply:
      description: The revisions, newest first.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/MappingRevision"}}}}}}
    SecretListReply:
      description: The secret list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Secret"}}}}}}
    SmokeRunReply:
      description: The smoke run.
      content: {application/json: {schema: {$ref: "#/components/schemas/SmokeRun"}}}
    SmokeRunListReply:
      description: The smoke run list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/SmokeRun"}}}}}}
    SourceReply:
      description: The source.
      content: {application/json: {schema: {$ref: "#/components/schemas/Source"}}}
    SourceListReply:
      description: The source list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Source"}}}}}}
    SpendListReply:
      description: The spend list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Spend"}}}}}}
    StatementReply:
      description: The statement.
      content: {application/json: {schema: {$ref: "#/components/schemas/Statement"}}}
    StatsReply:
      description: Delivery counts by origin and outcome.
      content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}
    ErasureReply:
      description: What was erased, or would be.
      content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}
    ThreadReply:
      description: The thread.
      content: {application/json: {schema: {$ref: "#/components/schemas/Thread"}}}
    ThreadListReply:
      description: The thread list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Thread"}}}}}}
    ThresholdReply:
      description: The threshold.
      content: {application/json: {schema: {$ref: "#/components/schemas/Threshold"}}}
    ThresholdListReply:
      description: The threshold list.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Threshold"}}}}}}
    TotalListReply:
      description: Totals by currency.
      content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/List"}], properties: {data: {type: array, items: {$ref: "#/components/schemas/Total"}}}}}}

  schemas:
    Amount: {type: string, pattern: '^-?\d+\.\d\d(\d{0,5}[1-9])?$', description: An exact decimal., examples: ["2.50", "-0.0075"]}
    AmountOrNull: {anyOf: [{$ref: "#/components/schemas/Amount"}, {type: "null"}]}
    Numeral: {type: [string, number], description: "A string or a number, parsed exactly. Prefer a string, as a client's float can lose digits. An amount with more than 8 decimal places is refused."}
    Totals: {type: object, description: By currency., additionalProperties: {$ref: "#/components/schemas/Amount"}}
    Time: {type: string, format: date-time, pattern: Z$}
    TimeOrNull: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
    OutcomeCounts:
      type: object
      required: [accepted, duplicate, conflict, held, dropped, rejected_signature, rejected_window, rejected_malformed]
      additionalProperties: {type: integer}
    List:
      type: object
      required: [data, next]
      properties:
        next: {type: [string, "null"], description: The cursor of the next page.}
    Problem:
      type: object
      description: As RFC 9457 specifies.
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        field: {type: string, description: "The parameter, header or body field at fault."}
        reason: {type: string, description: "Why a reservation was refused: insufficient_funds, suspended or no_rate."}
    StandardEvent:
      type: object
      required: [type, data]
      properties:
        type:
          type: string
          description: >-
            message.queued, .sent, .failed, .undelivered, .delivered, .read and .received need message_id, and
            from and to unless they carry a reservation. payment.succeeded needs payment_id, account, amount and currency. Any other type is dropped.
        timestamp: {type: string, format: date-time}
        data:
          type: object
          properties:
            message_id: {type: string}
            payment_id: {type: string}
            account: {type: string}
            from: {type: string}
            to: {type: string}
            channel: {type: string, default: sms}
            text: {type: string}
            segments: {type: integer}
            amount: {$ref: "#/components/schemas/Numeral"}
            currency: {type: string}
            cost: {$ref: "#/components/schemas/Numeral"}
            cost_currency: {type: string, description: "By default, `currency`."}
            category: {type: string, description: "Picks the rate, such as `marketing`."}
            error_code: {type: string}
            reservation: {type: string, description: "A reservation's ID. Any other value is ignored."}
    Receipt:
      type: object
      required: [outcome]
      properties:
        outcome: {$ref: "#/components/schemas/Outcome"}
        signal: {type: string, enum: [event_id, message_id, inbox_key]}
        event: {type: string}
        delivery: {type: string}
        reason: {type: string}
        detail: {type: string}
    Outcome: {type: string, enum: [accepted, duplicate, conflict, held, dropped, rejected_signature, rejected_window, rejected_malformed]}
    Origin: {type: string, enum: [provider, replay, worker, reconciliation, smoke]}
    Status: {type: string, enum: [queued, sent, failed, undelivered, delivered, read, received]}
    Direction: {type: string, enum: [inbound, outbound]}
    Kind: {type: string, enum: [topup, debit, refund, reversal, adjustment, opening]}
    EventState: {type: string, enum: [applied, held, dismissed]}
    Account:
      type: object
      required: [id, name, currency, balance, overdrawn, low_balance, created_at, available, reserved, credit_limit, suspended, suspension_reason]
      properties:
        id: {type: string}
        name: {type: string}
        currency: {type: string}
        balance: {$ref: "#/components/schemas/Amount"}
        overdrawn: {type: boolean}
        low_balance: {$ref: "#/components/schemas/Amount", description: The threshold under which the balance is low.}
        created_at: {$ref: "#/components/schemas/Time"}
        available: {$ref: "#/components/schemas/Amount", description: "The balance plus the credit limit, less what is reserved."}
        reserved: {$ref: "#/components/schemas/Amount"}
        credit_limit: {$ref: "#/components/schemas/Amount"}
        suspended: {type: boolean}
        suspension_reason: {type: [string, "null"]}
    AccountInput:
      type: object
      required: [id, currency]
      properties:
        id: {type: string}
        name: {type: string}
        currency: {type: string}
        low_balance: {$ref: "#/components/schemas/Numeral"}
        credit_limit: {$ref: "#/components/schemas/Numeral"}
    CustomerAccount:
      type: object
      required: [id, currency, balance, overdrawn, low_balance, available, reserved, credit_limit, suspended]
      properties:
        id: {type: string}
        currency: {type: string}
        balance: {$ref: "#/components/schemas/Amount"}
        overdrawn: {type: boolean}
        low_balance: {$ref: "#/components/schemas/Amount"}
        available: {$ref: "#/components/schemas/Amount", description: "The balance plus the credit limit, less what is reserved."}
        reserved: {$ref: "#/components/schemas/Amount"}
        credit_limit: {$ref: "#/components/schemas/Amount"}
        suspended: {type: boolean}
    AccountChangesInput:
      type: object
      properties:
        name: {type: string}
        low_balance: {$ref: "#/components/schemas/Numeral"}
        credit_limit: {$ref: "#/components/schemas/Numeral"}
        suspended: {type: boolean}
        reason: {type: string, description: "For the audit log. A suspended account shows it."}
    Number:
      type: object
      required: [address, account, since, created_at]
      properties:
        address: {type: string}
        account: {type: string}
        since: {type: [string, "null"], format: date-time, description: Null for an owner from the beginning.}
        created_at: {$ref: "#/components/schemas/Time"}
    NumberInput:
      type: object
      required: [address, account]
      properties:
        address: {type: string}
        account: {type: string}
        since: {type: string, description: "A past time, or `beginning`. By default the first owner has the number from the beginning, and a later one from now."}
    NumberMoveInput:
      type: object
      required: [account]
      properties:
        account: {type: string}
        since: {type: string, description: "A past time, or `beginning`. Now by default."}
    NumberOwners:
      type: object
      required: [address, account, since, earlier_owners]
      properties:
        address: {type: string}
        account: {type: [string, "null"], description: Null while it has no owner.}
        since: {type: [string, "null"], format: date-time, description: "Null for an owner from the beginning, or for none."}
        earlier_owners: {type: array, items: {$ref: "#/components/schemas/EarlierOwner"}, description: Newest first.}
    EarlierOwner:
      type: object
      required: [account, since, until]
      properties:
        account: {type: string}
        since: {type: [string, "null"], format: date-time, description: Null for an owner from the beginning.}
        until: {$ref: "#/components/schemas/Time"}
    ReservationState: {type: string, enum: [open, settled, released, expired]}
    QuoteInput:
      type: object
      required: [to]
      properties:
        account: {type: string, description: "Required, unless the key is for one account."}
        to: {type: string}
        from: {type: string}
        channel: {type: string, default: sms}
        category: {type: string}
        text: {type: string}
        segments: {type: integer, minimum: 1, maximum: 1000, description: "By default the text is counted."}
    Quote:
      type: object
      required: [amount, currency, segments, allowed, reason]
      properties:
        amount: {$ref: "#/components/schemas/AmountOrNull", description: "Null where no rate covers the message."}
        currency: {type: string}
        segments: {type: integer}
        allowed: {type: boolean}
        reason: {type: [string, "null"], description: "insufficient_funds, suspended or no_rate."}
    ReservationInput:
      type: object
      allOf: [{$ref: "#/components/schemas/QuoteInput"}]
      required: [reference]
      properties:
        reference: {type: string, maxLength: 255, description: "Your platform's ID for the message. Unique within the account."}
        expires_in_seconds: {type: integer, default: 900, minimum: 1, maximum: 3024000}
    Reservation:
      type: object
      required: [id, account, reference, state, amount, currency, segments, channel, from, to, message, expires_at, created_at]
      properties:
        id: {type: string}
        account: {type: string}
        reference: {type: string}
        state: {$ref: "#/components/schemas/ReservationState"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {type: string}
        segments: {type: integer}
        channel: {type: string}
        from: {type: [string, "null"]}
        to: {type: string}
        message: {type: [string, "null"], description: "Our ID of the message that settled it. Until then, the first message that was matched to it."}
        expires_at: {$ref: "#/components/schemas/Time"}
        created_at: {$ref: "#/components/schemas/Time"}
    Pass:
      type: object
      required: [source, field, value]
      properties:
        source: {type: string}
        field: {type: string, description: "The field of the provider's API to put the value in."}
        value: {type: string}
    Grant:
      type: object
      allOf: [{$ref: "#/components/schemas/Reservation"}]
      required: [pass_to_provider]
      properties:
        pass_to_provider: {type: array, items: {$ref: "#/components/schemas/Pass"}, description: "What to send with the message, for each source."}
    LinkInput:
      type: object
      required: [source, message_id]
      properties:
        source: {type: string}
        message_id: {type: string, description: "The provider's ID."}
    Payer:
      type: object
      required: [payer, account, created_at]
      properties:
        payer: {type: string, description: A payment provider's customer ID.}
        account: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    PayerInput:
      type: object
      required: [payer, account]
      properties:
        payer: {type: string}
        account: {type: string}
    Entry:
      type: object
      required: [id, account, kind, amount, currency, balance_after, event, provider_event_id, message, message_id, payment_id, status, segments, segments_assumed, rate, other_amount, cost, linked, refunded_by, reference, reason, actor, posted_at, net_amount, net_segments, purpose, description]
      properties:
        id: {type: string}
        account: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        amount: {$ref: "#/components/schemas/Amount", description: "Signed: a debit is negative."}
        currency: {type: string}
        balance_after: {$ref: "#/components/schemas/Amount"}
        event: {type: [string, "null"]}
        provider_event_id: {type: [string, "null"]}
        message: {type: [string, "null"]}
        message_id: {type: [string, "null"]}
        payment_id: {type: [string, "null"]}
        status: {type: [string, "null"], description: The message's current status.}
        segments: {type: integer}
        segments_assumed: {type: boolean, description: True while the segment count is a guess that nothing has confirmed or corrected.}
        rate: {$ref: "#/components/schemas/AmountOrNull"}
        other_amount: {$ref: "#/components/schemas/AmountOrNull", description: "A different amount that a later event reported. It was not posted."}
        cost: {$ref: "#/components/schemas/AmountOrNull", description: "What its message cost us, where that is known in the entry's currency."}
        linked: {type: [string, "null"], description: "The entry that this one refunds, reverses or corrects."}
        refunded_by: {type: [string, "null"]}
        reference: {type: [string, "null"]}
        reason: {type: [string, "null"]}
        actor: {type: [string, "null"]}
        posted_at: {$ref: "#/components/schemas/Time"}
        net_amount: {$ref: "#/components/schemas/Amount", description: "A debit's amount after its corrections."}
        net_segments: {type: integer, description: "A debit's count after its corrections."}
        purpose: {type: string, enum: [payment, promotion, fee, usage, other], description: "How the close books it."}
        description: {type: string, description: "What the customer sees."}
    CustomerLedgerRow:
      type: object
      allOf: [{$ref: "#/components/schemas/CustomerEntry"}]
      required: [status]
      properties:
        status: {type: [string, "null"]}
    Total:
      type: object
      allOf: [{$ref: "#/components/schemas/Sum"}]
      required: [currency, kinds]
      properties:
        currency: {type: string}
        kinds: {type: object, additionalProperties: {$ref: "#/components/schemas/Sum"}}
    EntryDetail:
      type: object
      allOf: [{$ref: "#/components/schemas/Entry"}]
      required: [corrections, refundable]
      properties:
        corrections: {type: array, items: {$ref: "#/components/schemas/Entry"}, description: "The entries that refund, reverse or correct it, oldest first."}
        refundable: {$ref: "#/components/schemas/Amount", description: What a refund would return now.}
    PostingInput:
      type: object
      required: [amount]
      properties:
        amount: {$ref: "#/components/schemas/Numeral"}
        reason: {type: string}
        reference: {type: string, maxLength: 255, description: "Unique within the account, across all callers. A repeat returns the first entry, or 409 if the amount differs."}
        description: {type: string, description: "The customer sees it."}
        purpose: {type: string, description: "For a top-up, payment (the default) or promotion. For an adjustment, fee, usage or other (the default)."}
        source: {type: string, description: "For a top-up, with payment_id."}
        payment_id: {type: string, description: "The provider's payment ID. The payment's webhook will not credit it a second time."}
    Payment:
      type: object
      required: [id, payment_id, source, account, currency, paid, tax, shipping, refunded, disputed, worth, credited, due_to, review, paid_at, entries]
      properties:
        id: {type: string}
        payment_id: {type: string, description: "The provider's ID."}
        source: {type: string}
        account: {type: string}
        currency: {type: string}
        paid: {$ref: "#/components/schemas/Amount", description: "With tax and shipping."}
        tax: {$ref: "#/components/schemas/Amount"}
        shipping: {$ref: "#/components/schemas/Amount"}
        refunded: {$ref: "#/components/schemas/Amount"}
        disputed: {$ref: "#/components/schemas/Amount", description: "Net of any funds that were reinstated."}
        worth: {$ref: "#/components/schemas/Amount", description: "The credit that is due."}
        credited: {$ref: "#/components/schemas/Amount", description: "What its entries add up to. Only a payment under review has another worth."}
        due_to: {type: [string, "null"], description: "The account that the credit is due to, or null if there is none."}
        review: {type: [string, "null"], description: "For a payment from before the upgrade: unread, differs or left."}
        paid_at: {$ref: "#/components/schemas/Time"}
        entries: {type: array, items: {$ref: "#/components/schemas/Entry"}, description: "Oldest first."}
    BulkRefund:
      type: object
      required: [id, matched, debits, done, passed_over, confirmed, reason, totals, previewed_at, problem]
      properties:
        id: {type: string}
        matched: {type: integer, description: The debits that the filter matched.}
        debits: {type: integer, description: The matched debits that had something to refund.}
        done: {type: integer}
        passed_over: {type: integer, description: "Debits that were skipped because they were refunded or corrected after the preview."}
        confirmed: {type: boolean}
        reason: {type: [string, "null"]}
        totals: {type: array, items: {$ref: "#/components/schemas/BulkRefundTotal"}}
        previewed_at: {$ref: "#/components/schemas/Time"}
        problem: {type: [string, "null"], description: "The last error, while a step is failing. The step is retried until it succeeds."}
    Statement:
      type: object
      allOf: [{$ref: "#/components/schemas/Total"}]
      required: [account, from, to, opening, closing]
      properties:
        account: {type: string}
        from: {$ref: "#/components/schemas/TimeOrNull"}
        to: {$ref: "#/components/schemas/TimeOrNull"}
        opening: {$ref: "#/components/schemas/Amount"}
        closing: {$ref: "#/components/schemas/Amount"}
    Balance:
      type: object
      required: [at, balance]
      properties:
        at: {$ref: "#/components/schemas/Time"}
        balance: {$ref: "#/components/schemas/Amount"}
    Spend:
      type: object
      required: [direction, channel, prefix, messages, segments, debited, returned]
      properties:
        direction: {$ref: "#/components/schemas/Direction"}
        channel: {type: string}
        prefix: {type: string}
        messages: {type: integer}
        segments: {type: integer}
        debited: {$ref: "#/components/schemas/Amount"}
        returned: {$ref: "#/components/schemas/Amount", description: Refunds and corrections posted in the same period.}
    Rate:
      type: object
      required: [id, account, direction, channel, prefix, country, category, price, currency, starts, ends, state]
      properties:
        id: {type: string}
        state: {type: string, enum: [present, future, past]}
        ends: {$ref: "#/components/schemas/TimeOrNull", description: "When the corridor's next rate starts, or this one was deleted."}
        account: {type: [string, "null"], description: Null on the default card.}
        direction: {$ref: "#/components/schemas/Direction"}
        channel: {type: string}
        prefix: {type: string, description: "Digits. Empty matches every address, unless the rate names a country."}
        country: {type: [string, "null"], description: An ISO code.}
        category: {type: [string, "null"]}
        price: {$ref: "#/components/schemas/Amount"}
        currency: {type: string}
        starts: {$ref: "#/components/schemas/TimeOrNull"}
    RateInput:
      type: object
      required: [direction, channel, price, currency]
      properties:
        account: {type: string}
        direction: {type: string}
        channel: {type: string}
        prefix: {$ref: "#/components/schemas/Numeral"}
        country: {type: string, description: "An ISO code or English name, in place of prefix."}
        retroactive: {type: boolean, description: Replace the price for all time.}
        replaces: {$ref: "#/components/schemas/Numeral", description: "The ID of a rate to change, for example to postpone a price rise."}
        category: {type: string}
        price: {$ref: "#/components/schemas/Numeral"}
        currency: {type: string}
        starts: {type: string}
    RateImport:
      type: object
      required: [preview, rows, new, changed, unchanged, repeated, totals, passed_over_count, passed_over, skipped_lines, hidden_count, hidden, changes, ignored_columns]
      properties:
        preview: {type: boolean}
        rows: {type: integer}
        new: {type: integer}
        changed: {type: integer}
        unchanged: {type: integer}
        repeated: {type: integer, description: Prices for a corridor and start that another row has too.}
        totals: {$ref: "#/components/schemas/Totals", description: "The control total: the sum of the prices in rows with a known prefix or country, before any markup."}
        passed_over_count: {type: integer}
        passed_over:
          type: array
          description: The first 100 rows that were not applied.
          items: {type: object, required: [row, reason], properties: {row: {type: string}, reason: {type: string}}}
        skipped_lines: {type: array, items: {type: string}, description: Totals and headings among the rows.}
        hidden_count: {type: integer, description: "Counting stops at 10,000."}
        hidden:
          type: array
          description: Up to 20 more specific, more expensive rates that the file's rates override. The largest difference is first.
          items: {type: object, required: [by, dearer], properties: {by: {$ref: "#/components/schemas/RateTerms"}, dearer: {$ref: "#/components/schemas/RateTerms"}}}
        changes: {type: array, items: {$ref: "#/components/schemas/RateChange"}, description: "Up to 50 changes, the unusual ones first."}
        ignored_columns: {type: array, items: {type: string}}
    Source:
      type: object
      required: [name, provider, url, namespace, window_seconds, pricing, livemode, paused, pause_reason, created_at, readback]
      properties:
        name: {type: string}
        provider: {type: string}
        url: {type: string, description: What to paste into the provider's console.}
        namespace: {type: string}
        window_seconds: {type: integer, description: "The replay window. It is 0 if the provider signs no timestamp, and only deduplication protects the source."}
        pricing: {type: string, enum: [event, rates]}
        livemode: {type: boolean}
        paused: {type: boolean}
        pause_reason: {type: [string, "null"]}
        created_at: {$ref: "#/components/schemas/Time"}
        readback: {anyOf: [{$ref: "#/components/schemas/ReadBack"}, {type: "null"}], description: Null without an API key.}
        mapping: {$ref: "#/components/schemas/Mapping"}
    Mapping:
      type: object
      description: How a custom source reads its webhooks, in up to 16 KiB. The manual's page on custom sources lists its parts.
      additionalProperties: {}
    MappingRevision:
      type: object
      required: [revision, mapping, missed, actor, saved_at]
      properties:
        revision: {type: integer}
        mapping: {$ref: "#/components/schemas/Mapping"}
        missed: {type: integer, description: "Events that the previous revision underbilled, matched to the wrong message or could not read. A replay of all the source's deliveries bills them."}
        actor: {type: string}
        saved_at: {$ref: "#/components/schemas/Time"}
    SourceInput:
      type: object
      allOf: [{$ref: "#/components/schemas/SourceOptionsInput"}]
      required: [name, provider]
      properties:
        name: {type: string}
        provider: {type: string, description: "standard, twilio, telnyx, vonage, whatsapp, stripe, or custom with a preset or a mapping."}
        namespace: {type: string}
        secret: {type: string, maxLength: 1024, description: "Generated if omitted, unless the provider issues its own."}
        handshake_token: {type: string, maxLength: 255}
    NewSource:
      type: object
      allOf: [{$ref: "#/components/schemas/Source"}]
      properties:
        secret: {type: string, description: "Returned only if it was generated, and only in this reply."}
        handshake_token: {type: string}
    SourceOptionsInput:
      type: object
      properties:
        window_seconds: {type: integer}
        pricing: {type: string, description: event or rates.}
        livemode: {type: boolean}
        readback: {$ref: "#/components/schemas/ReadBackInput"}
        mapping: {$ref: "#/components/schemas/Mapping"}
        preset: {type: string, description: "In place of a mapping: infobip, sinch, bandwidth, vonage-sms, jasmin or kannel."}
    ReadBack:
      type: object
      required: [account_sid, api_key, api_url, state, problem, read_through, read_at, next_at, corrected, odd_message, waiting, reconciliation]
      properties:
        account_sid: {type: string}
        api_key: {type: string}
        api_url: {type: [string, "null"]}
        state: {type: string, enum: [starting, reading, idle, failing]}
        problem: {type: [string, "null"], description: "Why the last try failed."}
        read_through: {$ref: "#/components/schemas/TimeOrNull", description: "Every message sent before this has been read."}
        read_at: {$ref: "#/components/schemas/TimeOrNull"}
        next_at: {$ref: "#/components/schemas/Time"}
        corrected: {type: integer, description: "How many debits it has corrected."}
        odd_message: {type: [string, "null"], description: "The last message that could not be read, and why."}
        waiting: {type: integer, description: "How many lost messages are yet to be posted."}
        reconciliation: {type: [string, "null"], description: "The newest reconciliation that read-back created."}
    ReadBackInput:
      type: object
      required: [account_sid, api_key, api_secret]
      properties:
        account_sid: {type: string}
        api_key: {type: string, description: "A Twilio API key's SID."}
        api_secret: {type: string}
        api_url: {type: string, description: "For another region. http is allowed on loopback only."}
    Health:
      type: object
      required: [last_accepted_at, since, arrived, refused, held, held_at_least]
      properties:
        last_accepted_at: {$ref: "#/components/schemas/TimeOrNull"}
        since: {$ref: "#/components/schemas/Time", description: "The start of the period that `arrived` and `refused` count."}
        arrived: {type: integer}
        refused: {type: integer}
        held: {type: integer}
        held_at_least: {type: boolean, description: True where there are too many held events to count.}
    Secret:
      type: object
      required: [id, purpose, created_at, expires_at, revoked_at]
      properties:
        id: {type: string}
        purpose: {type: string}
        secret: {type: string, description: "Returned only if it was generated, and only when it is created."}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/TimeOrNull"}
        revoked_at: {$ref: "#/components/schemas/TimeOrNull"}
    SecretInput:
      type: object
      properties:
        secret: {type: string, maxLength: 1024}
        overlap_seconds: {type: integer, description: "How long the other secrets stay valid. Left out, they stay until revoked."}
    Search:
      type: object
      required: [exact, accounts, numbers, threads, events, deliveries, settled, reservations]
      properties:
        exact: {anyOf: [{$ref: "#/components/schemas/Hit"}, {type: "null"}], description: "The one record that the text names, if it can mean only one."}
        accounts: {type: array, items: {$ref: "#/components/schemas/Account"}}
        numbers: {type: array, items: {$ref: "#/components/schemas/OwnedNumber"}, description: Our own numbers.}
        threads: {type: array, items: {$ref: "#/components/schemas/Thread"}}
        events: {type: array, items: {$ref: "#/components/schemas/EventRow"}}
        deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}, description: "Those that state the ID but were refused, dropped or in conflict."}
        settled: {type: boolean, description: True if an earlier system settled a message or payment with this ID.}
        reservations: {type: array, items: {$ref: "#/components/schemas/Reservation"}, description: "Those that have the text as their reference."}
    Stats:
      type: object
      description: Whole minutes are exact. A part of a minute at either end misses refusals that were not kept or have expired.
      required: [provider, replay, worker, reconciliation]
      properties:
        provider: {$ref: "#/components/schemas/OutcomeCounts"}
        replay: {$ref: "#/components/schemas/OutcomeCounts"}
        worker: {$ref: "#/components/schemas/OutcomeCounts"}
        reconciliation: {$ref: "#/components/schemas/OutcomeCounts"}
    EventRow:
      type: object
      allOf: [{$ref: "#/components/schemas/EventHead"}]
      required: [account, hold_reason]
      properties:
        account: {type: [string, "null"], description: Null until the event is applied.}
        hold_reason: {type: [string, "null"]}
    EventStory:
      type: object
      allOf: [{$ref: "#/components/schemas/EventHead"}, {$ref: "#/components/schemas/Trail"}]
      required: [message, hold]
      properties:
        message: {anyOf: [{$ref: "#/components/schemas/Message"}, {type: "null"}]}
        hold: {anyOf: [{$ref: "#/components/schemas/Hold"}, {type: "null"}]}
    Delivery:
      type: object
      required: [id, source, origin, outcome, signal, reason, detail, event, provider_event_id, subject_id, unverified, differences, reviewed_by, reviewed_at, received_at, review_note]
      properties:
        id: {type: string}
        source: {type: string}
        origin: {$ref: "#/components/schemas/Origin"}
        outcome: {$ref: "#/components/schemas/Outcome"}
        signal: {type: [string, "null"], description: What showed it to be a duplicate.}
        reason: {type: [string, "null"]}
        detail: {type: [string, "null"]}
        event: {type: [string, "null"], description: Null if no event was stored.}
        provider_event_id: {type: [string, "null"]}
        subject_id: {type: [string, "null"]}
        unverified: {type: boolean, description: True where the provider's IDs are only what a refused or dropped request claimed.}
        differences: {type: array, items: {$ref: "#/components/schemas/Difference"}, description: "In a conflict, the facts that differ from the first version."}
        reviewed_by: {type: [string, "null"]}
        reviewed_at: {$ref: "#/components/schemas/TimeOrNull"}
        received_at: {$ref: "#/components/schemas/Time"}
        review_note: {type: [string, "null"]}
    DeliveryStory:
      type: object
      allOf: [{$ref: "#/components/schemas/Delivery"}]
      required: [request, replay]
      properties:
        request: {anyOf: [{$ref: "#/components/schemas/Request"}, {type: "null"}], description: "Null where there was none, or it has expired."}
        replay: {anyOf: [{$ref: "#/components/schemas/Replay"}, {type: "null"}], description: Set where a forced replay made the delivery.}
    Count:
      type: object
      required: [count]
      properties:
        count: {type: integer}
    HeldEvent:
      type: object
      allOf: [{$ref: "#/components/schemas/EventHead"}]
      required: [hold]
      properties:
        hold: {$ref: "#/components/schemas/Hold"}
    Cause:
      type: object
      required: [count, at_least, oldest]
      properties:
        count: {type: integer}
        at_least: {type: boolean, description: True where there are too many to count.}
        oldest: {$ref: "#/components/schemas/HeldEvent"}
    AssignmentInput:
      type: object
      required: [account]
      properties:
        account: {type: string}
    Message:
      type: object
      required: [id, message_id, source, account, thread, event, direction, channel, from, to, text, text_erased, attachments, status, statuses, error_code, billing, price, cost, cost_currency, occurred_at, filed_at, failure_reason, reservation, reference]
      properties:
        id: {type: string}
        message_id: {type: string, description: The provider's ID.}
        source: {type: string}
        account: {type: string}
        thread: {type: string}
        event: {type: [string, "null"], description: "The event that was billed; until one is, the one that filed the message."}
        direction: {$ref: "#/components/schemas/Direction"}
        channel: {type: string}
        from: {type: [string, "null"]}
        to: {type: [string, "null"]}
        text: {type: string}
        text_erased: {type: boolean}
        attachments: {type: array, items: {$ref: "#/components/schemas/Attachment"}}
        status: {$ref: "#/components/schemas/Status"}
        statuses: {type: array, items: {$ref: "#/components/schemas/Status"}, description: "Every status reported, in order of arrival."}
        error_code: {type: [string, "null"]}
        billing: {type: string, enum: [unpriced, awaiting_terms, debited, free, settled]}
        price: {$ref: "#/components/schemas/AmountOrNull"}
        cost: {$ref: "#/components/schemas/AmountOrNull", description: "What the provider charges us, where it says."}
        cost_currency: {type: [string, "null"]}
        occurred_at: {$ref: "#/components/schemas/Time"}
        filed_at: {$ref: "#/components/schemas/Time"}
        failure_reason: {$ref: "#/components/schemas/FailureReason"}
        reservation: {type: [string, "null"]}
        reference: {type: [string, "null"], description: "The reference that your platform gave the reservation."}
    CustomerMessage:
      type: object
      required: [id, account, event, thread, direction, channel, from, to, status, text, text_erased, attachments, entry, occurred_at, reservation, reference]
      properties:
        id: {type: string}
        account: {type: string}
        event: {type: [string, "null"]}
        thread: {type: string}
        direction: {$ref: "#/components/schemas/Direction"}
        channel: {type: string}
        from: {type: string}
        to: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        text: {type: string}
        text_erased: {type: boolean}
        attachments: {type: array, items: {$ref: "#/components/schemas/CustomerAttachment"}}
        entry: {type: [string, "null"]}
        occurred_at: {$ref: "#/components/schemas/Time"}
        failure_reason: {$ref: "#/components/schemas/FailureReason"}
        reservation: {type: [string, "null"]}
        reference: {type: [string, "null"], description: "The reference that your platform gave the reservation."}
    MessageStory:
      type: object
      allOf: [{$ref: "#/components/schemas/Message"}, {$ref: "#/components/schemas/Trail"}]
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/EventHead"}, description: In order of arrival.}
    ErasureInput:
      type: object
      required: [address]
      properties:
        address: {type: string, description: "A number with its country code, or a user ID."}
        account: {type: string, description: "Limit the erasure to this account. Data known to belong to other accounts is kept."}
        reason: {type: string, description: "Required unless it is a preview."}
    Erasure:
      type: object
      required: [preview, addresses, accounts, messages, held_messages, raw_requests, log_rows, notes, uploads, reservations]
      properties:
        preview: {type: boolean}
        addresses: {type: array, items: {type: string}, description: "With any number or user ID that is known to be the same person's."}
        accounts: {type: array, items: {$ref: "#/components/schemas/ErasureShare"}}
        messages: {type: integer}
        held_messages: {type: integer, description: "Held or dismissed, with no inbox row."}
        raw_requests: {type: integer}
        log_rows: {type: integer, description: "In reconciliations and read-back's findings, and events of another person's message."}
        notes: {type: integer, description: "Reasons and audit rows that quote the number."}
        uploads: {type: integer, description: "Files that wait for a confirmation."}
        reservations: {type: integer}
    ErasureShare:
      type: object
      required: [account, threads, messages]
      properties:
        account: {type: string}
        threads: {type: integer}
        messages: {type: integer}
    FailureReason:
      type: [string, "null"]
      description: "Null unless the message failed. One of invalid_number, unreachable, opted_out, blocked, expired, window_closed, not_sent, not_delivered and partly_delivered. More may be added."
    Thread:
      type: object
      required: [id, account, own_address, outside_address, last_message]
      properties:
        id: {type: string}
        account: {type: string}
        own_address: {type: [string, "null"]}
        outside_address: {type: [string, "null"]}
        last_message: {anyOf: [{$ref: "#/components/schemas/Message"}, {$ref: "#/components/schemas/CustomerMessage"}], description: The newest by when they happened.}
    Replay:
      type: object
      required: [outcome, event, delivery, before, after, actor, reason]
      properties:
        outcome: {$ref: "#/components/schemas/Outcome"}
        event: {type: [string, "null"]}
        delivery: {type: string, description: The delivery that the replay made.}
        before: {$ref: "#/components/schemas/RowCounts"}
        after: {$ref: "#/components/schemas/RowCounts"}
        actor: {type: string}
        reason: {type: string, description: Why it was asked for.}
    BulkReplay:
      type: object
      required: [id, state, selected, done, summary, preview, report, problem, actor, reason, created_at, started_at, ended_at]
      properties:
        id: {type: string}
        state: {type: string, enum: [previewing, ready, running, cancelled, finished]}
        selected: {type: integer}
        done: {type: integer, description: "How many have been previewed or, once it has started, replayed."}
        summary: {type: string, description: "Such as \"130 selected: 127 already applied, 3 will debit USD 0.0225\"."}
        preview: {$ref: "#/components/schemas/Tally"}
        report: {$ref: "#/components/schemas/Tally"}
        problem: {type: [string, "null"]}
        actor: {type: string}
        reason: {type: [string, "null"]}
        created_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        ended_at: {$ref: "#/components/schemas/TimeOrNull"}
    SmokeRun:
      type: object
      required: [id, source, result, cause, steps, evidence, actor, started_at, finished_at]
      properties:
        id: {type: string}
        source: {type: string}
        result: {type: string, enum: [green, red]}
        cause: {type: [string, "null"], description: The first failed step's detail.}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        evidence: {type: array, items: {$ref: "#/components/schemas/Evidence"}, description: "A row for each delivery: the event's ID beside the ledger's."}
        actor: {type: string}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
    Readiness:
      type: object
      required: [ready, smoke, open_incidents, answers]
      properties:
        ready: {type: boolean, description: The source is a draft while this is false.}
        smoke: {type: string, enum: [green, red, stale, missing]}
        open_incidents: {type: integer}
        answers: {type: array, items: {$ref: "#/components/schemas/Answer"}}
    Check:
      type: object
      required: [id, clean, entries, messages, findings, unlisted, actor, finished_at]
      properties:
        id: {type: string}
        clean: {type: boolean}
        entries: {type: integer, description: How many entries were checked.}
        messages: {type: integer}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        unlisted: {type: integer, description: Findings too many to list.}
        actor: {type: string}
        finished_at: {$ref: "#/components/schemas/Time"}
    Incident:
      type: object
      required: [id, kind, state, source, account, subject_id, extra_entry, first_entry, amount, currency, resolution, closing_entry, closed_by, reason, opened_at, closed_at]
      properties:
        id: {type: string}
        kind: {type: string, enum: [second_debit, second_payment, settled_debit, settled_payment]}
        state: {type: string, enum: [open, closed]}
        source: {type: string}
        account: {type: string}
        subject_id: {type: string, description: The provider's message or payment ID.}
        extra_entry: {type: string}
        first_entry: {type: [string, "null"], description: Null where an earlier system took the first payment.}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {type: string}
        resolution: {type: [string, "null"], description: "refunded, reversed or dismissed."}
        closing_entry: {type: [string, "null"]}
        closed_by: {type: [string, "null"]}
        reason: {type: [string, "null"]}
        opened_at: {$ref: "#/components/schemas/Time"}
        closed_at: {$ref: "#/components/schemas/TimeOrNull"}
    Review:
      type: object
      required: [id, state, account, month, currency, threshold, debited, approved_by, reason, opened_at, approved_at]
      properties:
        id: {type: string}
        state: {type: string, enum: [open, approved]}
        account: {type: string}
        month: {type: string, description: "A UTC month, such as 2026-01."}
        currency: {type: string}
        threshold: {$ref: "#/components/schemas/Amount"}
        debited: {$ref: "#/components/schemas/Amount", description: "The month's debits so far, as a positive amount."}
        approved_by: {type: [string, "null"]}
        reason: {type: [string, "null"]}
        opened_at: {$ref: "#/components/schemas/Time"}
        approved_at: {$ref: "#/components/schemas/TimeOrNull"}
    ReviewCase:
      type: object
      allOf: [{$ref: "#/components/schemas/Review"}]
      required: [blockers]
      properties:
        blockers: {type: array, items: {type: string}, description: What currently prevents approval.}
    Threshold:
      type: object
      required: [currency, amount, percent, opens_at]
      properties:
        currency: {type: string}
        amount: {$ref: "#/components/schemas/AmountOrNull", description: Null for a currency that gets no reviews.}
        percent: {type: integer}
        opens_at: {$ref: "#/components/schemas/AmountOrNull"}
    ThresholdInput:
      type: object
      required: [currency, amount]
      properties:
        currency: {type: string}
        amount: {$ref: "#/components/schemas/Numeral"}
        percent: {$ref: "#/components/schemas/Numeral", description: "A review opens at this share of the amount; 80 by default."}
    Import:
      type: object
      required: [preview, rows, new, unchanged, repeated, totals, posted, already_posted, incidents, ignored_columns, passed_over]
      properties:
        preview: {type: boolean}
        rows: {type: integer}
        new: {type: integer}
        unchanged: {type: integer, description: Rows that were imported before.}
        repeated: {type: integer, description: Rows that name the same thing as an earlier row.}
        totals: {$ref: "#/components/schemas/Totals", description: "The control total: the sum of the file's amounts."}
        posted: {$ref: "#/components/schemas/Totals", description: The part of it that moves money now.}
        already_posted: {type: integer, description: Settled IDs that have an entry here too.}
        incidents: {type: integer, description: How many incidents the import opened.}
        ignored_columns: {type: array, items: {type: string}}
        passed_over: {type: array, items: {type: string}, description: "The first 20 rows that are totals or headings, and so are not among `rows`."}
    Reconciliation:
      type: object
      required: [id, source, from, to, stage, rows, outside_window, totals, counts, results, ignored_columns, passed_over, actor, created_at, agrees, odd_rows, unpaid, read_back, problem]
      properties:
        id: {type: string}
        source: {type: string}
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        stage: {type: string, enum: [previewing, previewed, posting, done], description: How far the lost messages have come.}
        problem: {type: [string, "null"], description: "The last error, while a step is failing. The step is retried until it succeeds."}
        rows: {type: integer}
        outside_window: {type: integer}
        totals: {$ref: "#/components/schemas/Totals", description: "The control total: the sum of every row's amount."}
        counts: {type: object, additionalProperties: {type: integer}, description: By class.}
        results: {type: array, items: {$ref: "#/components/schemas/LostResult"}, description: "What posting the lost messages would do or, once done, what it did."}
        ignored_columns: {type: array, items: {type: string}}
        passed_over: {type: array, items: {type: string}, description: "The first 20 rows that are totals or headings, and so are not among `rows`."}
        actor: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        agrees: {type: boolean, description: "True only if no row needs review."}
        odd_rows: {type: array, items: {type: string}, description: "Why a cell could not be read, for the first 20 such rows."}
        unpaid: {type: integer, description: "An export's rows that brought no money, and so are not among `rows`."}
        read_back: {type: boolean, description: "True where the rows are only those that a read-back left for finance. It then has no totals."}
    LogRow:
      type: object
      required: [message_id, message, account, occurred_at, status, from, to, log_segments, our_segments, log_amount, log_currency, our_amount, our_currency, note, result, debit, detail]
      properties:
        message_id: {type: string, description: "The provider's message or payment ID."}
        message: {type: [string, "null"]}
        account: {type: [string, "null"]}
        occurred_at: {$ref: "#/components/schemas/TimeOrNull"}
        status: {type: [string, "null"]}
        from: {type: [string, "null"]}
        to: {type: [string, "null"]}
        log_segments: {type: integer, description: "0 is unknown."}
        our_segments: {type: integer}
        log_amount: {$ref: "#/components/schemas/AmountOrNull"}
        log_currency: {type: [string, "null"]}
        our_amount: {$ref: "#/components/schemas/AmountOrNull"}
        our_currency: {type: [string, "null"]}
        note: {type: [string, "null"], description: "A code that says why the row is in its class, where that is not plain."}
        result: {type: [string, "null"], description: "For a lost message, the previewed result, and after posting the actual one."}
        debit: {$ref: "#/components/schemas/AmountOrNull"}
        detail: {type: [string, "null"], description: "Why a cell could not be read, or how a payment differs."}
    LostInput:
      type: object
      properties:
        reason: {type: string}
        notify: {type: boolean, description: "Send notifications for the messages. This can trigger auto-responders."}
    Outage:
      type: object
      required: [id, started_at, ended_at, sources]
      properties:
        id: {type: string}
        started_at: {$ref: "#/components/schemas/Time"}
        ended_at: {$ref: "#/components/schemas/Time"}
        sources: {type: array, items: {type: string}, description: One source of each namespace that is yet to be reconciled.}
    Correction:
      type: object
      required: [id, stage, matched, skipped, totals, actor, reason, created_at, problem]
      properties:
        id: {type: string}
        stage: {type: string, enum: [previewing, previewed, posting, done]}
        matched: {type: integer, description: The debits that the filter matched.}
        skipped: {type: object, additionalProperties: {type: integer}, description: "Those that need no correction, by cause."}
        totals: {type: array, items: {$ref: "#/components/schemas/CorrectionTotal"}, description: "What it would post or, once done, what it did."}
        actor: {type: string}
        reason: {type: [string, "null"]}
        created_at: {$ref: "#/components/schemas/Time"}
        problem: {type: [string, "null"], description: "The last error, while a step is failing. The step is retried until it succeeds."}
    Change:
      type: object
      required: [debit, account, currency, paid, due, segments, rate, adjustment]
      properties:
        debit: {type: [string, "null"]}
        account: {type: string}
        currency: {type: string}
        paid: {$ref: "#/components/schemas/Amount", description: Net of earlier corrections.}
        due: {$ref: "#/components/schemas/Amount", description: Segments times rate.}
        segments: {type: integer}
        rate: {$ref: "#/components/schemas/Amount"}
        adjustment: {type: [string, "null"], description: Null until it is posted.}
    Close:
      type: object
      required: [from, to, final, totals, open]
      properties:
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        final: {type: boolean, description: "True once the period is closed, and its figures will never change."}
        totals: {type: array, items: {$ref: "#/components/schemas/CloseTotal"}}
        open: {type: array, items: {$ref: "#/components/schemas/OpenItem"}, description: "What is still open, or was when it was closed."}
    CloseLine:
      type: object
      allOf: [{$ref: "#/components/schemas/Figures"}]
      required: [account, name]
      properties:
        account: {type: string}
        name: {type: string}
    LatePosting:
      type: object
      required: [id, account, kind, amount, currency, message_id, occurred_at, posted_at]
      properties:
        id: {type: string}
        account: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {type: string}
        message_id: {type: string}
        occurred_at: {$ref: "#/components/schemas/Time"}
        posted_at: {$ref: "#/components/schemas/Time"}
    DestinationRow:
      type: object
      allOf: [{$ref: "#/components/schemas/Destination"}]
      required: [waiting, failed]
      properties:
        waiting: {type: integer, description: "Notifications in that state, counted up to 10,000."}
        failed: {type: integer}
    DestinationInput:
      type: object
      required: [url]
      properties:
        url: {type: string, description: "Up to 2,048 bytes. A user and password in it are sent as basic authentication."}
        name: {type: string}
        account: {type: string}
        format: {type: string, description: standard or slack.}
        types: {type: array, items: {type: string}, description: "By default the six that are not alerts or, in Slack's format, the alerts."}
    DestinationChangesInput:
      type: object
      properties:
        url: {type: string, description: Sending back the masked URL from a reply leaves it unchanged.}
        name: {type: string}
        types: {type: array, items: {type: string}}
        disabled: {type: boolean}
        reason: {type: string}
    NewDestination:
      type: object
      allOf: [{$ref: "#/components/schemas/Destination"}]
      required: [secret]
      properties:
        secret: {type: string, description: Returned only in this reply.}
    Destination:
      type: object
      required: [id, name, account, url, format, types, disabled, gone, paused_until, health, last_problem, last_sent_at, created_at]
      properties:
        id: {type: string}
        name: {type: string}
        account: {type: [string, "null"], description: "Null for a staff destination, which receives every account's notifications in their staff form."}
        url: {type: string, description: "Without any password, or a Slack URL's path."}
        format: {type: string, enum: [standard, slack]}
        types: {type: array, items: {type: string}}
        disabled: {type: boolean}
        gone: {type: boolean, description: "It was disabled because its receiver answered 410. Notifications are still queued, and a new URL enables it."}
        paused_until: {$ref: "#/components/schemas/TimeOrNull", description: The end of a wait that the receiver has asked for.}
        health: {type: string, description: "untried, healthy, failing, down, paused or disabled."}
        last_problem: {type: [string, "null"]}
        last_sent_at: {$ref: "#/components/schemas/TimeOrNull"}
        created_at: {$ref: "#/components/schemas/Time"}
    RotationInput:
      type: object
      properties:
        drop_old: {type: boolean, description: Stop signing with the old secret now. By default both secrets sign for a day.}
    Notification:
      type: object
      required: [id, destination, type, event, state, occurred_at, due_at, attempts]
      properties:
        id: {type: string, description: "The webhook-id, the same on every attempt."}
        destination: {type: string}
        type: {type: string}
        event: {type: [string, "null"]}
        state: {type: string, enum: [waiting, sent, failed]}
        occurred_at: {$ref: "#/components/schemas/Time"}
        due_at: {$ref: "#/components/schemas/TimeOrNull"}
        attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}, description: "The latest, oldest first."}
    User:
      type: object
      required: [id, email, roles, by_provider, has_codes, invited, disabled, signed_in_at, created_at]
      properties:
        id: {type: string}
        email: {type: string}
        roles: {type: array, items: {type: string}}
        by_provider: {type: boolean, description: "Signs in by the identity provider, which also gives the roles."}
        has_codes: {type: boolean, description: Signs in with one-time codes too.}
        invited: {type: boolean, description: True until a local user has chosen a password.}
        disabled: {type: boolean}
        signed_in_at: {$ref: "#/components/schemas/TimeOrNull"}
        created_at: {$ref: "#/components/schemas/Time"}
    UserLink:
      type: object
      allOf: [{$ref: "#/components/schemas/User"}]
      required: [link]
      properties:
        link: {type: [string, "null"], description: "Where the user chooses a password, once and within 24 hours. Returned only in this reply."}
    UserInput:
      type: object
      required: [email, roles]
      properties:
        email: {type: string}
        roles: {type: array, items: {type: string}, description: "support, finance, operator or admin."}
        password: {type: string}
    UserChangesInput:
      type: object
      properties:
        roles: {type: array, items: {type: string}}
        disabled: {type: boolean}
        reason: {type: string}
    APIKey:
      type: object
      required: [id, name, hint, roles, account, disabled, used_at, created_at]
      properties:
        id: {type: string}
        name: {type: string}
        hint: {type: string, description: The key's last characters.}
        roles: {type: array, items: {type: string}}
        account: {type: [string, "null"]}
        disabled: {type: boolean}
        used_at: {$ref: "#/components/schemas/TimeOrNull"}
        created_at: {$ref: "#/components/schemas/Time"}
    NewKey:
      type: object
      allOf: [{$ref: "#/components/schemas/APIKey"}]
      required: [key]
      properties:
        key: {type: string, description: Returned only in this reply.}
    KeyInput:
      type: object
      required: [name, roles]
      properties:
        name: {type: string}
        roles: {type: array, items: {type: string}, description: "Any of support, finance, operator and admin; or customer alone; or sender alone."}
        account: {type: string, description: "Required with customer, and optional with sender."}
    KeyChangesInput:
      type: object
      properties:
        name: {type: string}
        roles: {type: array, items: {type: string}}
        account: {type: string, description: An empty string removes the account restriction.}
        disabled: {type: boolean, description: A disabled key cannot be enabled or changed.}
        reason: {type: string}
    Audit:
      type: object
      required: [id, at, actor, client, action, subject, detail]
      properties:
        id: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        actor: {type: string}
        client: {type: string, description: The address that the request came from. Empty for the command line and background work.}
        action: {type: string}
        subject: {type: string}
        detail: {type: string}
    ReasonInput:
      type: object
      properties:
        reason: {type: string}
    CustomerEntry:
      type: object
      required: [id, account, kind, amount, currency, balance_after, event, message, linked, segments, posted_at, description]
      properties:
        id: {type: string}
        account: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {type: string}
        balance_after: {$ref: "#/components/schemas/Amount"}
        event: {type: [string, "null"]}
        message: {type: [string, "null"]}
        linked: {type: [string, "null"]}
        segments: {type: integer}
        posted_at: {$ref: "#/components/schemas/Time"}
        description: {type: string}
    Sum:
      type: object
      required: [entries, amount]
      properties:
        entries: {type: integer}
        amount: {$ref: "#/components/schemas/Amount"}
    BulkRefundTotal:
      type: object
      required: [currency, accounts, debits, previewed, refunds, refunded]
      properties:
        currency: {type: string}
        accounts: {type: integer}
        debits: {type: integer}
        previewed: {$ref: "#/components/schemas/Amount"}
        refunds: {type: integer}
        refunded: {$ref: "#/components/schemas/Amount"}
    RateTerms:
      type: object
      required: [account, direction, channel, prefix, country, category, starts, currency, price]
      properties:
        account: {type: [string, "null"]}
        direction: {$ref: "#/components/schemas/Direction"}
        channel: {type: string}
        prefix: {type: string}
        country: {type: [string, "null"]}
        category: {type: [string, "null"]}
        starts: {$ref: "#/components/schemas/TimeOrNull"}
        currency: {type: string}
        price: {$ref: "#/components/schemas/Amount"}
    RateChange:
      type: object
      required: [account, direction, channel, prefix, country, category, starts, currency, price, old_price, unusual]
      properties:
        unusual: {type: [string, "null"], description: "catch_all, backdated or large_change."}
        country: {type: [string, "null"]}
        account: {type: [string, "null"]}
        direction: {$ref: "#/components/schemas/Direction"}
        channel: {type: string}
        prefix: {type: string}
        category: {type: [string, "null"]}
        starts: {$ref: "#/components/schemas/TimeOrNull"}
        currency: {type: string}
        price: {$ref: "#/components/schemas/Amount"}
        old_price: {$ref: "#/components/schemas/AmountOrNull", description: "The price that it takes over from, or null where the corridor had none."}
    Hit:
      type: object
      properties:
        event: {type: string}
        delivery: {type: string}
        message: {type: string}
        thread: {type: string}
        entry: {type: string}
        account: {type: string}
        source: {type: string}
        payment: {type: string}
        reservation: {type: string}
    OwnedNumber:
      type: object
      required: [address, account]
      properties:
        address: {type: string}
        account: {type: string}
    EventHead:
      type: object
      required: [id, provider_event_id, source, namespace, type, state, subject_id, dismissal, received_at]
      properties:
        id: {type: string}
        provider_event_id: {type: string}
        source: {type: string}
        namespace: {type: string}
        type: {type: string}
        state: {$ref: "#/components/schemas/EventState"}
        subject_id: {type: string, description: The provider's message or payment ID.}
        dismissal: {type: [string, "null"], description: Why it was dismissed.}
        received_at: {$ref: "#/components/schemas/Time"}
    Hold:
      type: object
      required: [reason, detail, assigned, held_at, retry_at]
      properties:
        reason: {type: string}
        detail: {type: string}
        assigned: {type: [string, "null"], description: The account that staff chose.}
        held_at: {$ref: "#/components/schemas/Time"}
        retry_at: {$ref: "#/components/schemas/Time"}
    Standing: {type: string, enum: [wrong, waiting, closed, fine], description: "wrong: it may have been posted twice. waiting: someone has to act. closed: something went wrong, and nothing is left to do. fine: nothing went wrong."}
    AnswerFinding:
      type: object
      required: [state, label, text]
      properties:
        state: {$ref: "#/components/schemas/Standing"}
        label: {type: string}
        text: {type: string}
        who: {type: string, description: "The role that acts."}
        remedy: {type: string}
        path: {type: string, description: "The console's page for it."}
    Trail:
      type: object
      required: [answer, ticket, entry, corrections, deliveries, more_deliveries, standing, findings, extra_entries]
      properties:
        answer: {type: string, description: "Any problems and who should act, then a summary such as \"Arrived 3 times. Debited once. Filed once.\""}
        ticket: {type: string, description: "A summary to paste to the customer, with our own IDs only."}
        entry: {anyOf: [{$ref: "#/components/schemas/Entry"}, {type: "null"}], description: "The message's one debit, or the payment's entry."}
        corrections: {type: array, items: {$ref: "#/components/schemas/Entry"}, description: "The entries that refund, reverse or correct it, oldest first."}
        deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}, description: The newest 500.}
        more_deliveries: {type: boolean, description: "If true, GET /deliveries?event= has the rest."}
        standing: {$ref: "#/components/schemas/Standing", description: "The state of the worst finding."}
        findings: {type: array, items: {$ref: "#/components/schemas/AnswerFinding"}, description: "Worst first."}
        extra_entries: {type: array, items: {$ref: "#/components/schemas/Entry"}, description: "Any further debit or credit for the same message or payment."}
    Difference:
      type: object
      required: [field, first, later]
      properties:
        field: {type: string}
        first: {type: string}
        later: {type: string}
        digest: {type: string, description: "A hash of the whole later value. Set if the value was too long to keep."}
    Request:
      type: object
      required: [url, headers, body, body_bytes]
      properties:
        url: {type: string, description: The URL that the signature was checked against.}
        headers: {type: object, additionalProperties: {type: array, items: {type: string}}}
        body: {type: string, description: "The first 64 KiB, as text. GET /deliveries/{id}/body has the exact bytes."}
        body_bytes: {type: integer}
    Attachment:
      type: object
      properties:
        url: {type: string}
        content_type: {type: string}
        media_id: {type: string}
    CustomerAttachment:
      type: object
      required: [content_type]
      properties:
        content_type: {type: string}
    RowCounts:
      type: object
      required: [debits, inbox_rows]
      properties:
        debits: {type: integer}
        inbox_rows: {type: integer}
    Tally:
      type: object
      required: [already_applied, debits, credits, without_money, held, conflicts, dropped, refused, expired, no_request]
      properties:
        already_applied: {type: integer}
        debits: {$ref: "#/components/schemas/Moved"}
        credits: {$ref: "#/components/schemas/Moved"}
        without_money: {type: integer, description: "Events that bring something new, such as a status, but post no entry."}
        held: {type: integer}
        conflicts: {type: integer}
        dropped: {type: integer}
        refused: {type: integer}
        expired: {type: integer}
        no_request: {type: integer}
    Step:
      type: object
      required: [name, title, result, detail]
      properties:
        name: {type: string}
        title: {type: string}
        result: {type: string, enum: [passed, failed, not_applicable, not_run]}
        detail: {type: string}
    Evidence:
      type: object
      required: [step, delivery, outcome, provider_event_id, event, entry, amount, message]
      properties:
        step: {type: string}
        delivery: {type: string}
        outcome: {$ref: "#/components/schemas/Outcome"}
        provider_event_id: {type: [string, "null"]}
        event: {type: [string, "null"]}
        entry: {type: [string, "null"]}
        amount: {$ref: "#/components/schemas/AmountOrNull"}
        message: {type: [string, "null"]}
    Answer:
      type: object
      required: [question, "yes", evidence]
      properties:
        question: {type: string}
        "yes": {type: boolean}
        evidence: {type: array, items: {$ref: "#/components/schemas/Proof"}}
    Finding:
      type: object
      required: [rule, subject, account, detail]
      properties:
        rule: {type: string, enum: [constraint, balance, running_balance, debit, message, payment, reservation, entry, period, event, key, incident]}
        subject: {type: string}
        account: {type: [string, "null"]}
        detail: {type: string}
    LostResult:
      type: object
      required: [result, currency, messages, amount]
      properties:
        result: {type: string, description: "debited, corrected, credited, reversed, filed, known, conflict, changed, or the reason of a hold."}
        currency: {type: [string, "null"]}
        messages: {type: integer}
        amount: {$ref: "#/components/schemas/Amount"}
    CorrectionTotal:
      type: object
      required: [currency, debits, accounts, charged, credited]
      properties:
        currency: {type: string}
        debits: {type: integer}
        accounts: {type: integer}
        charged: {$ref: "#/components/schemas/Amount"}
        credited: {$ref: "#/components/schemas/Amount"}
    OpenItem:
      type: object
      required: [kind, count, source, reconciliation]
      properties:
        kind: {type: string, enum: [held_events, assumed_counts, awaiting_terms, incidents, outages, payments_to_review, overlapping_periods, not_reconciled, findings]}
        count: {type: integer}
        source: {type: [string, "null"]}
        reconciliation: {type: [string, "null"]}
    CloseTotal:
      type: object
      allOf: [{$ref: "#/components/schemas/Figures"}]
      required: [accounts, liability, overdrawn]
      properties:
        accounts: {type: integer}
        liability: {$ref: "#/components/schemas/Amount", description: "The closing balances above zero, which we owe."}
        overdrawn: {$ref: "#/components/schemas/Amount", description: "Those below zero, which are owed to us."}
    Figures:
      type: object
      required: [currency, opening, imported, topups, reversals, usage, refunds, adjustments, closing, debits, costed_debits, cost, margin, late_entries, late, cash, tax, shipping, payments, promotions, fees, net_usage, other]
      properties:
        currency: {type: string}
        opening: {$ref: "#/components/schemas/Amount"}
        imported: {$ref: "#/components/schemas/Amount", description: Balances moved in from an earlier system.}
        topups: {$ref: "#/components/schemas/Amount"}
        reversals: {$ref: "#/components/schemas/Amount"}
        usage: {$ref: "#/components/schemas/Amount"}
        refunds: {$ref: "#/components/schemas/Amount"}
        adjustments: {$ref: "#/components/schemas/Amount"}
        closing: {$ref: "#/components/schemas/Amount"}
        debits: {type: integer}
        costed_debits: {type: integer, description: The debits whose cost is known. Cost and margin cover these alone.}
        cost: {$ref: "#/components/schemas/AmountOrNull", description: "From a webhook, else from a log. The cost of a message that was never debited is in no margin."}
        margin: {$ref: "#/components/schemas/AmountOrNull"}
        late_entries: {type: integer, description: Entries for messages from before the period. They are among the figures above.}
        late: {$ref: "#/components/schemas/Amount"}
        cash: {$ref: "#/components/schemas/Amount", description: "What customers paid, less refunds and disputes: payments + tax + shipping."}
        tax: {$ref: "#/components/schemas/Amount"}
        shipping: {$ref: "#/components/schemas/Amount"}
        payments: {$ref: "#/components/schemas/Amount", description: "With opening, imported and the next four, this adds up to closing."}
        promotions: {$ref: "#/components/schemas/Amount"}
        fees: {$ref: "#/components/schemas/Amount"}
        net_usage: {$ref: "#/components/schemas/Amount", description: "Debits, their refunds and corrections, and adjustments for usage."}
        other: {$ref: "#/components/schemas/Amount"}
    Attempt:
      type: object
      required: [at, duration_ms, status, problem]
      properties:
        at: {$ref: "#/components/schemas/Time"}
        duration_ms: {type: integer}
        status: {type: integer, description: "0 if no reply came."}
        problem: {type: [string, "null"]}
    Moved:
      type: object
      required: [count, amounts]
      properties:
        count: {type: integer}
        amounts: {$ref: "#/components/schemas/Totals"}
    Proof:
      type: object
      required: [holds, text]
      properties:
        holds: {type: boolean}
        text: {type: string}
        run: {type: string}
        delivery: {type: string}
