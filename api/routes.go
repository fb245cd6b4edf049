package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
)

const prefix = "/api/v1"

// staffRoutes lists what a staff or a sender's key can ask, area by area. A customer's key has a table of its own.
func staffRoutes() []route {
	return slices.Concat(
		accountRoutes(), numberRoutes(), payerRoutes(), rateRoutes(), reservationRoutes(),
		ledgerRoutes(), postingRoutes(), statementRoutes(), paymentRoutes(), refundRoutes(),
		sourceRoutes(), secretRoutes(), eventRoutes(), deliveryRoutes(), inboxRoutes(), heldRoutes(), replayRoutes(), searchRoutes(),
		smokeRoutes(), readinessRoutes(), verifyRoutes(), incidentRoutes(), reviewRoutes(),
		importRoutes(), reconciliationRoutes(), outageRoutes(), correctionRoutes(), closeRoutes(),
		destinationRoutes(), notificationRoutes(), erasureRoutes(),
		userRoutes(), keyRoutes(), auditRoutes(),
	)
}

// route is one operation, and who may ask for it.
type route struct {
	method, path string
	permission   auth.Permission
	// status is that of a success.
	status int
	serve  func(*call) error
}

// creates marks a route that answers 201.
func (r route) creates() route {
	r.status = http.StatusCreated
	return r
}

// none is the filter or body of a route that takes none.
type none struct{}

func noFilter(*query.Reader) none { return none{} }

// newRoute checks the whole query before serve runs, so that no route can ignore a parameter.
func newRoute[Filter any](method, path string, permission auth.Permission, parse func(*query.Reader) Filter, serve func(*call, Filter) error) route {
	return route{method, path, permission, http.StatusOK, func(c *call) error {
		values, err := url.ParseQuery(c.gin.Request.URL.RawQuery)
		if err != nil {
			return unreadable("the query cannot be read: " + err.Error())
		}
		if err := c.resolveAccount(values); err != nil {
			return err
		}
		reader := query.NewReader(values)
		filter := parse(reader)
		if err := reader.Done(); err != nil {
			return err
		}
		return serve(c, filter)
	}}
}

// get answers with one record.
func get[Reply any](path string, permission auth.Permission, handle func(*call) (Reply, error)) route {
	return getBy(path, permission, noFilter, func(c *call, _ none) (Reply, error) { return handle(c) })
}

// getBy is get with a filter in the query.
func getBy[Filter, Reply any](path string, permission auth.Permission, parse func(*query.Reader) Filter, handle func(*call, Filter) (Reply, error)) route {
	return newRoute(http.MethodGet, path, permission, parse, func(c *call, filter Filter) error { return c.answer(handle(c, filter)) })
}

// listBy answers with one page of a filter's rows.
func listBy[Filter, Row, Reply any](
	path string, permission auth.Permission, parse func(*query.Reader) Filter,
	load func(*call, Filter, query.Page) (query.List[Row], error), present func(Row) Reply,
) route {
	type paged struct {
		filter Filter
		page   query.Page
	}
	return getBy(path, permission, func(r *query.Reader) paged { return paged{parse(r), r.Page()} },
		func(c *call, asked paged) (listReply[Reply], error) {
			found, err := load(c, asked.filter, asked.page)
			return listReply[Reply]{each(found.Rows, present), optional(found.Next)}, err
		})
}

// list is listBy for a list that needs nothing but the database.
func list[Filter, Row, Reply any](
	path string, permission auth.Permission, parse func(*query.Reader) Filter,
	load func(context.Context, postgres.Querier, Filter, query.Page) (query.List[Row], error), present func(Row) Reply,
) route {
	return listBy(path, permission, parse, func(c *call, filter Filter, page query.Page) (query.List[Row], error) {
		return load(c.ctx, c.DB, filter, page)
	}, present)
}

// listAll is list for one that has no filter.
func listAll[Row, Reply any](
	path string, permission auth.Permission,
	load func(context.Context, postgres.Querier, query.Page) (query.List[Row], error), present func(Row) Reply,
) route {
	return listBy(path, permission, noFilter, func(c *call, _ none, page query.Page) (query.List[Row], error) { return load(c.ctx, c.DB, page) }, present)
}

// post takes a JSON body.
func post[Body, Reply any](path string, permission auth.Permission, handle func(*call, Body) (Reply, error)) route {
	return postBy(path, permission, noFilter, func(c *call, _ none, body Body) (Reply, error) { return handle(c, body) })
}

// patch takes a JSON body of changes.
func patch[Body, Reply any](path string, permission auth.Permission, handle func(*call, Body) (Reply, error)) route {
	changing := post(path, permission, handle)
	changing.method = http.MethodPatch
	return changing
}

// withReason acts on the record that the path's one parameter names, and answers with the record as it is then.
func withReason[ID ~string, Reply any](
	act func(context.Context, *sqlx.DB, audit.Actor, ID, string) error, read func(*call) (Reply, error),
) func(*call, reasonBody) (Reply, error) {
	return func(c *call, body reasonBody) (Reply, error) {
		if err := act(c.ctx, c.DB, c.actor, ID(c.gin.Params[0].Value), body.Reason); err != nil {
			var nothing Reply
			return nothing, err
		}
		return read(c)
	}
}

// postBy acts on a filter, which is spelled as it is for the list.
func postBy[Filter, Body, Reply any](path string, permission auth.Permission, parse func(*query.Reader) Filter, handle func(*call, Filter, Body) (Reply, error)) route {
	return newRoute(http.MethodPost, path, permission, parse, func(c *call, filter Filter) error {
		body, err := readBody[Body](c.gin.Request.Body)
		if err == nil && permission == auth.Administer {
			err = c.recheckKey(permission)
		}
		if err != nil {
			return err
		}
		return c.answer(handle(c, filter, body))
	})
}

// postFile takes CSV or a workbook as the body. The content shows which, whatever its Content-Type says.
func postFile[Options, Reply any](path string, permission auth.Permission, parse func(*query.Reader) Options, handle func(*call, Options, *upload.File) (Reply, error)) route {
	return newRoute(http.MethodPost, path, permission, parse, func(c *call, options Options) error {
		file, err := upload.Spool(c.gin.Request.Body)
		if err != nil {
			return err
		}
		defer file.Close()
		return c.answer(handle(c, options, file))
	})
}

// remove answers 204.
func remove(path string, permission auth.Permission, handle func(*call) error) route {
	return removeBy(path, permission, noFilter, func(c *call, _ none) error { return handle(c) })
}

// removeBy is remove with options in the query.
func removeBy[Options any](path string, permission auth.Permission, parse func(*query.Reader) Options, handle func(*call, Options) error) route {
	return newRoute(http.MethodDelete, path, permission, parse, func(c *call, options Options) error {
		if err := handle(c, options); err != nil {
			return err
		}
		c.gin.Status(http.StatusNoContent)
		return nil
	})
}

// exports makes stem.csv and stem.xlsx, which write to call.out. Those of staff are audited.
func exports[Filter any](stem string, permission auth.Permission, parse func(*query.Reader) Filter, write func(*call, sheet.Format, Filter) error) []route {
	return each([]sheet.Format{sheet.CSV, sheet.XLSX}, func(format sheet.Format) route {
		name := stem[strings.LastIndex(stem, "/")+1:] + format.Extension()
		return newRoute(http.MethodGet, stem+format.Extension(), permission, parse, func(c *call, filter Filter) error {
			if !c.caller.IsCustomer() {
				if err := audit.RecordExport(c.ctx, c.DB, c.actor, c.gin.Request.URL); err != nil {
					return err
				}
			}
			c.attach(name, format.ContentType())
			return write(c, format, filter)
		})
	})
}

// matches reports whether a request's path is this route's.
func (r route) matches(path string) bool {
	return slices.EqualFunc(strings.Split(prefix+r.path, "/"), strings.Split(path, "/"), func(pattern, segment string) bool {
		return pattern == segment || strings.HasPrefix(pattern, ":") && segment != ""
	})
}
