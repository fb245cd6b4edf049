package views

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
)

var destinationTones = map[destination.Health]Tone{destination.Healthy: Good, destination.Failing: Warn, destination.Paused: Warn, destination.Down: Bad}

var notificationTones = map[destination.State]Tone{destination.Waiting: Info, destination.Sent: Good, destination.Failed: Bad}

var destinationFormats = []Choice{
	{Label: "Choose by the URL"},
	{Value: string(destination.Standard), Label: "Standard Webhooks"},
	{Value: string(destination.Slack), Label: "Slack incoming webhook"},
}

func destinationFormat(format destination.Format) string {
	return destinationFormats[slices.IndexFunc(destinationFormats, func(choice Choice) bool { return choice.Value == string(format) })].Label
}

// destinationTypeChoices are the types that its account and format allow.
func destinationTypeChoices(d destination.Destination) []Choice {
	switch {
	case d.Account != "":
		return Names(outbox.CustomerTypes)
	case d.Format == destination.Slack:
		return Names(outbox.AlertTypes)
	default:
		return Names(slices.Concat(outbox.CustomerTypes, outbox.AlertTypes))
	}
}

func destinationCount(count int) string { return cappedCount(count, count >= destination.CountLimit) }

func notificationAnswer(n destination.Notification) string {
	switch {
	case n.State == destination.Sent:
		return "The destination accepted it."
	case n.State == destination.Failed:
		return "Failed, and no longer retried. Press Resend to try again."
	case n.DestinationDisabled:
		return "Waiting until its destination is enabled."
	case n.DestinationPaused:
		return "Waiting, because the destination asked for a pause."
	case n.Tries == 0:
		return "Waiting to be sent."
	default:
		return "The last attempt failed. It will be tried again."
	}
}

func notificationData(n destination.Notification) string {
	var indented bytes.Buffer
	if json.Indent(&indented, n.Data, "", "  ") != nil {
		return string(n.Data)
	}
	return indented.String()
}
