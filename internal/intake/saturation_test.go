package intake

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyALastingQueueIsSaturation(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		groups []int
		want   bool
	}{
		"no webhooks":             {nil, false},
		"steady, with room":       {slices.Repeat([]int{3, 12, 8}, 50), false},
		"one pile-up":             {[]int{2, 3, 900, 4}, false},
		"64 busy senders":         {slices.Repeat([]int{5, 59}, 6), true},
		"a load that has eased":   {append(slices.Repeat([]int{500}, 50), slices.Repeat([]int{2}, 25)...), false},
		"a lull within the queue": {append(slices.Repeat([]int{40}, 50), 1, 1), true},
	} {
		var judged saturation
		at := time.Now()
		for _, size := range test.groups {
			at = at.Add(10 * time.Millisecond)
			judged.note(size, at)
		}
		assert.Equal(t, test.want, judged.holds(at), name)
		assert.False(t, judged.holds(at.Add(saturationLasts)), "%s, and then silence", name)
	}
}
