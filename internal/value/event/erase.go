package event

import (
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/segment"
)

// Veil is one of the message's keys as an erasure leaves it. Most hold no address, and stay as they are.
func (m *Message) Veil(key string) string {
	_, outside := m.Addresses()
	return address.Veil(key, outside, m.UserID)
}

// Erased reports whether the outside person has been taken out.
func (m *Message) Erased() bool {
	_, outside := m.Addresses()
	return outside.Erased()
}

// Erase takes out the outside person and the content. What the price depends on stays.
func (m *Message) Erase(standIn address.Address) {
	m.ID, m.Alias = m.Veil(m.ID), m.Veil(m.Alias)
	if m.Segments == 0 && m.Channel == SMS && m.Text != "" {
		m.Segments = segment.Count(m.Text)
	}
	if m.Status.Direction() == Inbound {
		m.From = standIn
	} else {
		m.To = standIn
	}
	m.UserID, m.Text, m.Attachments, m.TextErased = "", "", nil, true
}
