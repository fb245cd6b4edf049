#!/usr/bin/env bash
# Makes a release's dump for upgrade_test.go, from the repository's root:
#   migrations/testdata/make-release-dump.sh 2
# Add one for each release that changes what is stored, and never remake an old one.
set -euo pipefail
dump=migrations/testdata/release-${1:?the number of the release}.sql.gz

HOOKLEDGER_DATA_DIR=$(mktemp -d)
export HOOKLEDGER_DATA_DIR HOOKLEDGER_ADDR=127.0.0.1:18477 HOOKLEDGER_SECRET_KEY=dGhlIGtleSBvZiB0aGUgcmVsZWFzZXMnIGR1bXBzLi4=
unset DATABASE_URL HOOKLEDGER_PUBLIC_URL

make build
bin/hookledger serve --demo >"$HOOKLEDGER_DATA_DIR/output" &
server=$!
trap 'kill $server; wait; rm -rf "$HOOKLEDGER_DATA_DIR"' EXIT
until grep -q 'is running' "$HOOKLEDGER_DATA_DIR/output"; do kill -0 $server; sleep 0.2; done

echo 'the password of the dumps' | bin/hookledger user create --email admin@example.test --role admin
key=$(bin/hookledger key create --name dump --role admin)
api() { curl -sS --fail-with-body -H "Authorization: Bearer $key" -H "Idempotency-Key: $1" "http://$HOOKLEDGER_ADDR/api/v1$1" "${@:2}"; echo; }
first_id() { grep -o "$1_[0-9a-z]*" | sed -n 1p; }

api /accounts/demo-clinic/topups -d '{"amount": "5"}'
api /accounts/demo-clinic/adjustments -d '{"amount": "-1.25", "reason": "Number rental"}'
api "/ledger/$(api '/ledger?event=demo-conflict' | first_id ent)/refund" -d '{"reason": "Goodwill"}'
api /settled/import --data-binary $'source,message_id\ndemo-standard,settled-before'
api /destinations -d '{"url": "https://crm.example.test/hooks", "types": ["account.low_balance"]}'
bin/hookledger smoke --source demo-twilio
bin/hookledger verify
api /accounts/demo-bakery
api /accounts/demo-clinic

# INSERTs and no psql commands, so that the test can load it through the driver.
pg_dump --host "$HOOKLEDGER_DATA_DIR/postgres" --username hookledger --no-owner --no-privileges --inserts hookledger |
	grep -v -e '^\\\(un\)\?restrict ' -e '^SET transaction_timeout' | gzip -9n >"$dump"
