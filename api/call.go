package api

import (
	"context"
	"mime"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// call is one request from a known key.
type call struct {
	*API
	ctx    context.Context
	gin    *gin.Context
	caller auth.Caller
	actor  audit.Actor
	// out takes a download.
	out    http.ResponseWriter
	status int
}

// checkParams answers 404, without a query, for an ID that no record could have.
func checkParams(params gin.Params) error {
	for _, param := range params {
		if text.CheckID(param.Key, param.Value) != nil {
			return fault.NotFound("nothing has the %s %.80q", param.Key, param.Value)
		}
	}
	return nil
}

// resolveAccount lets staff filter by an account's name, or its ID in any case. An unknown name is left as it is, and matches nothing.
func (c *call) resolveAccount(values url.Values) error {
	if len(values["account"]) != 1 || c.caller.Account != "" {
		return nil
	}
	id, err := account.Resolve(c.ctx, c.DB, text.Text(values.Get("account")))
	if err == nil {
		values.Set("account", id.String())
	} else if fault.As(err) == nil {
		return err
	}
	return nil
}

// idOf is the path's :id.
func idOf[ID ~string](c *call) ID { return ID(c.gin.Param("id")) }

func (c *call) source() ident.Source { return ident.Source(c.gin.Param("name")) }

func (c *call) answer(reply any, err error) error {
	if err == nil {
		c.gin.JSON(c.status, reply)
	}
	return err
}

// markRepeat marks a repeated request by a header alone, so that its status and body are those of the first.
func (c *call) markRepeat(repeated bool) {
	if repeated {
		c.gin.Header("Idempotent-Replayed", "true")
	}
}

// attach makes the reply a file to save, never a page to show.
func (c *call) attach(name, contentType string) {
	c.gin.Header("Content-Type", contentType)
	c.gin.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
