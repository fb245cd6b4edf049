// Package kanneltest runs a real Kannel on loopback, with its fake SMSC in the network's place.
// So no SMPP link is tested.
package kanneltest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/installed"
)

const config = `
group = core
admin-port = %[1]d
admin-interface = 127.0.0.1
admin-password = test
smsbox-port = %[2]d
smsbox-interface = 127.0.0.1

group = smsc
smsc = fake
smsc-id = fake
port = %[3]d
our-host = 127.0.0.1

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-port = %[4]d
sendsms-interface = 127.0.0.1

group = sendsms-user
username = test
password = test
max-messages = 10
concatenation = true

group = sms-service
keyword = default
catch-all = true
max-messages = 0
get-url = "%[5]s"
`

// Kannel is a bearerbox, an smsbox and a fake SMSC. They end with the test.
type Kannel struct {
	t       *testing.T
	folder  string
	sendsms int
	smsc    io.Writer
}

// Start sends inbound messages to getURL. It skips the test where Kannel is missing, or in CI fails it.
func Start(t *testing.T, getURL string) *Kannel {
	t.Helper()
	admin, boxes, smsc := freePort(t), freePort(t), freePort(t)
	k := &Kannel{t: t, folder: t.TempDir(), sendsms: freePort(t)}
	file := filepath.Join(k.folder, "kannel.conf")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, config, admin, boxes, smsc, k.sendsms, getURL), 0o600))
	status := func(shown string) func() bool {
		return func() bool {
			return strings.Contains(k.get(fmt.Sprintf("http://127.0.0.1:%d/status.txt?password=test", admin)), shown)
		}
	}
	k.run("usr/sbin/bearerbox", file)
	apptest.Eventually(t, "Kannel's bearerbox", status("Status: running"))
	k.run("usr/sbin/smsbox", file)
	k.smsc = k.run("usr/lib/kannel/test/fakesmsc", "-H", "127.0.0.1", "-r", strconv.Itoa(smsc))
	apptest.Eventually(t, "Kannel's smsbox", status("smsbox:"))
	apptest.Eventually(t, "the fake SMSC", status("(online"))
	return k
}

// Receive has the network deliver a message, written as fakesmsc reads one: "FROM TO text Hello".
func (k *Kannel) Receive(line string) {
	before := k.logged("sent message")
	_, err := fmt.Fprintln(k.smsc, line)
	require.NoError(k.t, err)
	// fakesmsc overlooks a line that reaches it with another.
	apptest.Eventually(k.t, "the fake SMSC has sent", func() bool { return k.logged("sent message") > before })
}

// Send submits a message, and asks for all of its receipts.
func (k *Kannel) Send(from, to, text, dlrURL string) {
	asked := url.Values{"username": {"test"}, "password": {"test"}, "from": {from}, "to": {to}, "text": {text}, "dlr-mask": {"31"}, "dlr-url": {dlrURL}}
	require.Contains(k.t, k.get(fmt.Sprintf("http://127.0.0.1:%d/cgi-bin/sendsms?%s", k.sendsms, asked.Encode())), "Accepted for delivery")
}

// Texted counts the messages that have reached the network.
func (k *Kannel) Texted() int { return k.logged("Got message") }

func (k *Kannel) logged(words string) int {
	log, err := os.ReadFile(filepath.Join(k.folder, "fakesmsc.log"))
	require.NoError(k.t, err)
	return strings.Count(string(log), words)
}

func (k *Kannel) get(address string) string {
	request, err := http.NewRequestWithContext(k.t.Context(), http.MethodGet, address, nil)
	require.NoError(k.t, err)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func (k *Kannel) run(program string, args ...string) io.Writer {
	t := k.t
	log, err := os.Create(filepath.Join(k.folder, filepath.Base(program)+".log"))
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), find(t, program), args...)
	command.Stdout, command.Stderr = log, log
	input, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_, _ = command.Wait(), log.Close()
		if written, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", program, written[max(0, len(written)-4096):])
		}
	})
	return input
}

// find looks where .ci/run unpacks Debian's packages, and where they would be installed.
func find(t *testing.T, program string) string {
	return installed.Require(t, "this test needs Kannel, from Debian's kannel and kannel-extras; .ci/run unpacks them into bin/kannel",
		installed.InBin("kannel/"+program), "/"+program)
}

func freePort(t *testing.T) int {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
