package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
	"github.com/hookledger/hookledger/views"
)

const (
	sessionCookie  = "hookledger_session"
	browserCookie  = "hookledger_browser"
	awaitingCookie = "hookledger_awaiting_code"
	ticketCookie   = "hookledger_ticket"
	flashCookie    = "hookledger_flash"

	browserLifetime = 365 * 24 * time.Hour
	// Long enough to follow a redirect.
	flashLifetime = time.Minute
	// With a secret beside it, sealed and encoded, this stays under a cookie's 4 KiB.
	maxFlashBytes = 1500
)

func (r *request) cookie(name string) secret.Text {
	cookie, err := r.http.Cookie(name)
	if err != nil {
		return ""
	}
	return secret.Text(cookie.Value)
}

func (r *request) setCookie(name string, value secret.Text, lifetime time.Duration) {
	http.SetCookie(r.gin.Writer, &http.Cookie{ //nolint:gosec // Secure would shut out a console served over plain HTTP.
		Name: name, Value: value.Reveal(), Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true,
		// Strict would sign out whoever follows a link from a ticket, and lose the way back from the identity provider.
		SameSite: http.SameSiteLaxMode,
		Secure:   strings.HasPrefix(r.console.PublicURL, "https://"),
	})
}

func (r *request) clearCookie(name string) { r.setCookie(name, "", -time.Second) }

// A flash is sealed for its caller, since it may hold a secret and is shown as our own words.
func (r *request) setFlash(flash views.Flash) {
	joined := text.Clip(flash.Message, maxFlashBytes) + "\x00" + flash.Secret
	r.setCookie(flashCookie, secret.Text(r.seal(secret.Text(joined), flashCookie)), flashLifetime)
}

func (r *request) takeFlash() views.Flash {
	encoded := r.cookie(flashCookie)
	if encoded == "" {
		return views.Flash{}
	}
	r.clearCookie(flashCookie)
	message, shown, _ := strings.Cut(r.unseal(encoded.Reveal(), flashCookie).Reveal(), "\x00")
	return views.Flash{Message: message, Secret: shown}
}
