package views

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
)

var destinationTones = map[destination.Health]Tone{destination.Healthy: Good, destination.Failing: Warn, destination.Down: Bad}

var notificationTones = map[destination.State]Tone{destination.Waiting: Info, destination.Sent: Good, destination.Failed: Bad}

var destinationFormats = []Choice{
	{Label: "Choose by the URL"},
	{Value: string(destination.Standard), Label: "Standard Webhooks"},
	{Value: string(destination.Slack), Label: "Slack incoming webhook"},
}

func destinationFormat(format destination.Format) string {
	return destinationFormats[slices.IndexFunc(destinationFormats, func(choice Choice) bool { return choice.Value == string(format) })].Label
}

func destinationTypeChoices() []Choice {
	return Names(slices.Concat(outbox.CustomerTypes, outbox.AlertTypes))
}

func destinationCount(count int) string { return cappedCount(count, count >= destination.CountLimit) }

// notificationImminent reports that an attempt is about to be recorded, and so worth watching for.
func notificationImminent(n destination.Notification) bool {
	return n.DueAt != nil && !n.DestinationDisabled && time.Until(*n.DueAt) < 30*time.Second
}

func notificationAnswer(n destination.Notification) string {
	switch {
	case n.State == destination.Sent:
		return "The destination took it."
	case n.State == destination.Failed:
		return "Given up on. It goes again only if it is resent."
	case n.DestinationDisabled:
		return "Waiting until its destination is enabled."
	case n.Tries == 0:
		return "Waiting to be sent."
	default:
		return "Failed " + Plural(n.Tries, "time", "times") + ". It will be tried again."
	}
}

func notificationData(n destination.Notification) string {
	var indented bytes.Buffer
	if json.Indent(&indented, n.Data, "", "  ") != nil {
		return string(n.Data)
	}
	return indented.String()
}
