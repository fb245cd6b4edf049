# Example Prometheus rules. They expect the scrape job to be named hookledger.
# Gauges that come from the database are the same on every server, hence max().
groups:
  - name: hookledger
    rules:
      - alert: HookledgerDown
        expr: up{job="hookledger"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer its scrape."

      - alert: HookledgerDatabaseUnreachable
        expr: hookledger_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database. Webhooks are probably getting 503."

      - alert: HookledgerBooksWrong
        expr: max(hookledger_open_incidents) > 0 or max(hookledger_book_findings) > 0
        labels: {severity: page}
        annotations:
          summary: Something was posted twice, or the books do not add up. Run hookledger verify.

      - alert: HookledgerSlow
        # Telnyx gives up after 2 seconds. A database that is read-only fails fast, and the next rule catches that.
        expr: histogram_quantile(0.99, sum by (le) (rate(hookledger_intake_seconds_bucket[5m]))) > 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: One webhook in a hundred waits over a second for its answer.

      - alert: HookledgerCommitsNothing
        expr: rate(hookledger_intake_seconds_count[5m]) > 0.1 and rate(hookledger_group_size_count[5m]) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Webhooks reach {{ $labels.instance }}, but it commits none. Is the database read-only, full or waiting for a standby?"

      - alert: HookledgerRefusing
        expr: |
          sum by (source) (rate(hookledger_deliveries_total{origin="provider", outcome=~"rejected_.*"}[10m]))
            / sum by (source) (rate(hookledger_deliveries_total{origin="provider"}[10m])) > 0.2
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.source }} refuses over a fifth of its webhooks. Check its secret, the public URL and the clock."

      - alert: HookledgerEventsHeld
        expr: max by (reason) (hookledger_held_oldest_seconds{reason!="source_paused"}) > 3600
        labels: {severity: ticket}
        annotations:
          summary: "Events have been held for over an hour: {{ $labels.reason }}."

      - alert: HookledgerSourcePaused
        expr: max by (source) (hookledger_source_paused) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.source }} has been paused for an hour, and bills nothing."

      - alert: HookledgerDestinationBehind
        expr: max(hookledger_destination_oldest_seconds) > 900
        labels: {severity: ticket}
        annotations:
          summary: A notification has waited over 15 minutes for its destination.
