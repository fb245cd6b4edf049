package provider

import "errors"

// ErrCannotSend means that a provider has no form for a sample, as Stripe has none for a message.
var ErrCannotSend = errors.New("this provider sends no such event")
