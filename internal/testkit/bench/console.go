package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// console is a loaded server, and a browser that is signed in to it.
type console struct {
	*server
	client *http.Client
	key    string
	// probes are messages from all over its history.
	probes []probe
}

// prepare picks the probes, and signs in.
func (c *console) prepare(ctx context.Context) (err error) {
	c.probes, err = postgres.Select[probe](ctx, c.db, `
		WITH m AS MATERIALIZED (SELECT id, message_id, event, thread, account, own_address, outside_address, text, filed_at FROM messages ORDER BY message_id LIMIT 15)
		SELECT provider_event_id, message_id, shown_id('evt', event) AS event, shown_id('msg', m.id) AS id, shown_id('thr', thread) AS thread,
			account, own_address, outside_address, text, filed_at
		FROM m JOIN events ON events.id = m.event ORDER BY message_id`)
	if err != nil {
		return err
	}
	return c.signIn(ctx)
}

func (c *console) signIn(ctx context.Context) error {
	const email, password = "bench@example.test", "a benchmark's password"
	if _, err := auth.CreateUser(ctx, c.db, actor, email, password, auth.Roles{auth.Admin}); err != nil {
		return err
	}
	_, key, err := auth.CreateKey(ctx, c.db, actor, auth.NewKey{Name: "bench", Roles: auth.Roles{auth.Admin}})
	if err != nil {
		return err
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	c.client, c.key = &http.Client{Jar: jar}, key.Reveal()
	reply, err := c.client.PostForm("http://"+c.address+"/login", url.Values{"email": {email}, "password": {password}})
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (c *console) call(ctx context.Context, method, path, body string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.address+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	reply, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices || reply.Request.URL.Path == "/login" {
		return fmt.Errorf("%s %s led to %s with status %d", method, path, reply.Request.URL.Path, reply.StatusCode)
	}
	_, err = io.Copy(into, reply.Body)
	return err
}
