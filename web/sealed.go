package web

import (
	"encoding/base64"

	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/views"
)

// secret is a posted field exactly as it was typed: now, or before the form was last refused.
func (r *request) secret(name string) secret.Text {
	if typed := r.http.PostForm.Get(name); typed != "" {
		return secret.Text(typed)
	}
	return r.unseal(r.field(views.KeptField(name)), views.KeptField(name))
}

// keep gives a refused form its secret back in a form that only this server can read.
func (r *request) keep(name string) string {
	if typed := r.secret(name); typed != "" {
		return r.seal(typed, views.KeptField(name))
	}
	return ""
}

// seal hands text to the browser for one purpose and one caller.
func (r *request) seal(text secret.Text, purpose string) string {
	return base64.RawURLEncoding.EncodeToString(r.console.Box.Seal(text, purpose+r.caller.ID))
}

// unseal is empty for anything that seal did not make.
func (r *request) unseal(encoded, purpose string) secret.Text {
	sealed, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return ""
	}
	text, _ := r.console.Box.Open(sealed, purpose+r.caller.ID)
	return text
}
