package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// openSite runs the released build, which has no race detector to swell its memory.
func openSite(t *testing.T) (context.Context, *site) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	program, err := build(ctx, t.TempDir(), false)
	require.NoError(t, err)
	s := &site{}
	t.Cleanup(func() { require.NoError(t, s.close()) })
	require.NoError(t, s.open(ctx, program, false))
	return ctx, s
}

func queued(id, text string) sample {
	return sample{
		EventID: id, SubjectID: id, Type: "message.queued", Account: accounts[0], From: "+12025550100", To: "+12025550101", Text: text,
	}
}

func (s *site) via(url string) sender.Sender {
	via := s.sender
	via.PublicURL = url
	return via
}

func TestARollingRestartDropsNothing(t *testing.T) {
	ctx, s := openSite(t)
	// The balancer learns of a stop from /readyz alone, and the sender never tries twice.
	var routes [2]atomic.Value
	for i, server := range s.servers {
		server.kill()
		server.env = append(server.env, "HOOKLEDGER_DRAIN_DELAY=5s")
		require.NoError(t, server.start(ctx))
		routes[i].Store(server.url())
	}
	var sent, answered atomic.Int64
	var senders sync.WaitGroup
	sending, stop := context.WithCancel(ctx)
	defer senders.Wait()
	defer stop()
	for range 8 {
		senders.Go(func() {
			for pause(sending, 10*time.Millisecond) == nil {
				number := sent.Add(1)
				url := routes[number%2].Load().(string)
				if url == "" {
					url = routes[(number+1)%2].Load().(string)
				}
				reply, err := s.via(url).Send(ctx, queued(fmt.Sprint("e", number), "Hello"))
				assert.NoError(t, err)
				assert.Equal(t, http.StatusOK, reply.Status)
				answered.Add(1)
			}
		})
	}
	more := func(count int64) {
		goal := answered.Load() + count
		require.NoError(t, await(ctx, 10*time.Millisecond, func() bool { return answered.Load() >= goal }))
	}

	for i, server := range s.servers {
		more(50)
		url := server.url()
		require.True(t, isReady(ctx, url))
		require.NoError(t, server.command.Process.Signal(syscall.SIGTERM))
		require.NoError(t, await(ctx, 50*time.Millisecond, func() bool { return !isReady(ctx, url) }))
		// A real balancer is slow to notice, so some requests still come.
		more(16)
		routes[i].Store("")
		require.NoError(t, await(ctx, 50*time.Millisecond, func() bool { return !server.running() }))
		require.Zero(t, server.command.ProcessState.ExitCode(), server.outputTail())
		require.NoError(t, server.start(ctx))
		require.NoError(t, await(ctx, 50*time.Millisecond, func() bool { return isReady(ctx, server.url()) }))
		routes[i].Store(server.url())
	}
	more(50)
	stop()
	senders.Wait()
	count, err := postgres.Get[int64](ctx, s.db, `SELECT count(*) FROM events`)
	require.NoError(t, err)
	require.Equal(t, sent.Load(), count)
}

func TestSlowClientsAndLargestBodiesStayWithinTheMemoryLimit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the peak is read from /proc")
	}
	ctx, s := openSite(t)
	s.servers[1].kill()
	server := s.servers[0]
	direct := s.via(server.url())

	var slow []net.Conn
	for i := range 300 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.url(), "http://"))
		require.NoError(t, err)
		defer conn.Close()
		start := "POST /webhooks/relay HTTP/1.1\r\nHost: localhost\r\n"
		if i%2 == 0 {
			start += fmt.Sprintf("Content-Length: %d\r\n\r\n{", intake.MaxBodyBytes)
		}
		_, err = io.WriteString(conn, start)
		require.NoError(t, err)
		slow = append(slow, conn)
	}
	reply, err := direct.Send(ctx, queued("beside the slow", "Hello"))
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, reply.Status)

	// Half of them are forged. Each insists until it has its own answer, as a provider would.
	var senders sync.WaitGroup
	var turnedAway atomic.Int64
	text := strings.Repeat("x", intake.MaxBodyBytes-1024)
	for i := range 40 {
		request, err := direct.Sign(queued(fmt.Sprint("large", i), text))
		require.NoError(t, err)
		want := http.StatusOK
		if i%2 == 0 {
			request, want = sender.Tamper(request), http.StatusUnauthorized
		}
		senders.Go(func() {
			assert.NoError(t, await(ctx, 300*time.Millisecond, func() bool {
				reply, err := sender.Post(ctx, request)
				if err != nil || reply.Status == http.StatusServiceUnavailable {
					turnedAway.Add(1)
					return false
				}
				assert.Equal(t, want, reply.Status, reply.Detail)
				return true
			}))
		})
	}
	senders.Wait()
	require.NoError(t, s.drain(ctx, `SELECT count(*) FROM notifications WHERE state = 'waiting'`, stalledAfter))
	count, err := postgres.Get[int](ctx, s.db, `SELECT count(*) FROM requests WHERE octet_length(body) > $1 AND NOT refused`, len(text))
	require.NoError(t, err)
	require.Equal(t, 20, count)

	for _, conn := range slow {
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(2*time.Minute)))
		_, err := io.Copy(io.Discard, conn)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the server must hang up on a slow client")
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.command.Process.Pid))
	require.NoError(t, err)
	peakKiB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	t.Logf("peak %.1f MB, %d tries turned away", float64(peakKiB)*1024/1e6, turnedAway.Load())
	require.Less(t, peakKiB*1024, 150_000_000)
}
