package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// beside keeps intake busy for as long as some other work takes, and prints how both fared.
func (c *console) beside(ctx context.Context, name string, work func() error) error {
	started, done := time.Now(), make(chan error, 1)
	go func() { done <- work() }()
	intake, err := c.drive(ctx, connections, c.newEvents(spreadOut), func() bool { return len(done) == 0 })
	if err == nil {
		err = <-done
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	fmt.Printf("%s: %.0f s; intake beside it %.0f/s, p99 %s.\n", name, time.Since(started).Seconds(), intake.perSecond, milliseconds(intake.p99))
	return nil
}

// measureStaffTasks runs the heaviest things that staff can ask for, while new events arrive.
func (c *console) measureStaffTasks(ctx context.Context) error {
	rows := c.sent.Load()
	var rates, settled strings.Builder
	rates.WriteString("direction,channel,prefix,price,currency\n")
	for n := range rows / 10 {
		fmt.Fprintf(&rates, "outbound,sms,%d,0.05,USD\n", 4_400_000+n)
	}
	settled.WriteString("source,message_id\n")
	for n := range rows {
		fmt.Fprintf(&settled, "bench,%s\n", messageID(-1-n))
	}
	var exported lineCounter
	for _, task := range []struct {
		name, method, path, body string
		into                     io.Writer
	}{
		{fmt.Sprintf("Export %d entries as CSV", rows), http.MethodGet, "/ledger.csv", "", &exported},
		{"Export them as xlsx", http.MethodGet, "/ledger.xlsx", "", io.Discard},
		{"Erase a person", http.MethodPost, "/erasures", fmt.Sprintf(`{"address": %q, "reason": "asked"}`, recipient(1)), io.Discard},
		{"Verify the books", http.MethodPost, "/verify", "", io.Discard},
		{fmt.Sprintf("Import %d rates", rows/10), http.MethodPost, "/rates/import", rates.String(), io.Discard},
		{fmt.Sprintf("Import %d settled IDs", rows), http.MethodPost, "/settled/import", settled.String(), io.Discard},
	} {
		if err := c.beside(ctx, task.name, func() error { return c.call(ctx, task.method, "/api/v1"+task.path, task.body, task.into) }); err != nil {
			return err
		}
	}
	if int64(exported) <= rows {
		return fmt.Errorf("the export has %d lines for a ledger of %d rows", exported, rows)
	}
	fmt.Printf("Peak server memory through all of it: %s.\n", c.peakMemory())
	return c.checkBooks(ctx)
}

type lineCounter int

func (c *lineCounter) Write(chunk []byte) (int, error) {
	*c += lineCounter(bytes.Count(chunk, []byte("\n")))
	return len(chunk), nil
}
