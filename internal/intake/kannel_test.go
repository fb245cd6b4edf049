package intake_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/kanneltest"
)

func TestRealKannelDeliversToItsPresetByTheManualsURLs(t *testing.T) {
	t.Parallel()
	r := startWith(t, "kannel")
	manual, err := os.ReadFile("../../docs/custom-sources.md")
	require.NoError(t, err)
	listed := regexp.MustCompile(`/webhooks/kannel\?key=SECRET([^"\s]+)`).FindAllStringSubmatch(string(manual), -1)
	require.Len(t, listed, 2)
	getURL, dlrURL := r.hooks.Raw(listed[0][1], "").URL, r.hooks.Raw(listed[1][1], "").URL
	kannel := kanneltest.Start(t, getURL)
	own, outside := string(apptest.Own), string(apptest.Outside)

	kannel.Receive(outside + " " + own + " text Tea & cake; 50% off+")
	kannel.Receive(outside + " " + own + " ucs2 %05%E9%00%20%D8%3D%DC%4D")
	r.AwaitCount(2, "messages WHERE status = 'received' AND text IN ('Tea & cake; 50% off+', 'ש 👍') AND outside_address = $1", outside)

	kannel.Send(own, outside, strings.Repeat("Long text. ", 20), strings.NewReplacer("YOUR_ID", "order-17", "COUNT", "2").Replace(dlrURL))
	r.AwaitCount(1, `messages WHERE message_id = 'order-17' AND status = 'delivered' AND json_array_length(statuses) = 2 AND outside_address = $1`, outside)
	r.requireBooks(3, 3, "-0.03")
	apptest.Eventually(t, "both parts", func() bool { return kannel.Texted() >= 2 })
	assert.Equal(t, 2, kannel.Texted(), "nobody is texted our reply")
	assert.Equal(t, 1, r.Count("threads"))
}
