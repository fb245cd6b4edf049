package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/auth"
)

// Routes lists every page and form, in the order of the sidebar.
func (c *Console) Routes() []Route {
	return slices.Concat(
		c.signInRoutes(), c.ssoRoutes(), c.codeRoutes(), c.overviewRoutes(),
		c.inboxRoutes(), c.reservationRoutes(), c.eventRoutes(),
		c.ledgerRoutes(), c.paymentRoutes(), c.incidentRoutes(), c.reviewRoutes(),
		c.accountRoutes(), c.numberRoutes(), c.rateRoutes(), c.moveInRoutes(),
		c.reconcileRoutes(), c.correctionRoutes(), c.outageRoutes(), c.periodRoutes(),
		c.heldRoutes(), c.deliveryRoutes(), c.bulkReplayRoutes(), c.sourceRoutes(), c.mappingRoutes(), c.smokeRoutes(),
		c.destinationRoutes(), c.userRoutes(), c.keyRoutes(), c.erasureRoutes(), c.auditRoutes(),
	)
}

// Public marks a route that needs no session. A route with no permission at all admits nobody.
const Public auth.Permission = "public"

const (
	// Far more than anyone types, and small enough to hold in memory.
	maxFormBytes = 256 << 10
	// A file at the limit, with room for its form around it.
	maxUploadBytes = 100<<20 + maxFormBytes
)

// Route is one page or form, and who may use it.
type Route struct {
	Method     string
	Path       string
	Permission auth.Permission

	handle        handler
	maxBodyBytes  int64
	formPage      string
	storesNothing bool
	needsNoCodes  bool
}

// A handler returns any error, and request.fail turns it into a page.
type handler func(*request) error

func get(path string, permission auth.Permission, handle handler) Route {
	return Route{Method: http.MethodGet, Path: path, Permission: permission, handle: handle}
}

func post(path string, permission auth.Permission, handle handler) Route {
	return Route{Method: http.MethodPost, Path: path, Permission: permission, handle: handle, maxBodyBytes: maxFormBytes}
}

// withUpload lets the form carry a file.
func (route Route) withUpload() Route {
	route.maxBodyBytes = maxUploadBytes
	return route
}

// storingNothing is for a form that only shows a page. It needs no guard against a repeat, which would keep its reply.
func (route Route) storingNothing() Route {
	route.storesNothing = true
	return route
}

// beforeEnrolment opens the route to a user who has yet to set up the one-time codes that are required.
func (route Route) beforeEnrolment() Route {
	route.needsNoCodes = true
	return route
}

// from names the page that holds the form. After a fault that the person can
// correct, that page is shown again with what they typed. Its path parameters must be among the form's.
func (route Route) from(pagePath string) Route {
	route.formPage = pagePath
	return route
}

func (route Route) formPageIn(routes []Route) *Route {
	if route.formPage == "" {
		return nil
	}
	for _, page := range routes {
		if page.Method == http.MethodGet && page.Path == route.formPage {
			return &page
		}
	}
	panic("web: the form " + route.Path + " is from " + route.formPage + ", which is not a page")
}

// pagePermissions gives the permission that each page asks for, by a link to it.
func pagePermissions(routes []Route) func(href string) auth.Permission {
	return func(href string) auth.Permission {
		path, _, _ := strings.Cut(href, "?")
		needs := auth.Read
		for _, page := range routes {
			if page.Method != http.MethodGet || page.Permission == Public {
				continue
			}
			if page.Path == path {
				return page.Permission
			}
			if slices.EqualFunc(strings.Split(page.Path, "/"), strings.Split(path, "/"), fitsSegment) {
				needs = page.Permission
			}
		}
		return needs
	}
}

func fitsSegment(pattern, segment string) bool {
	return pattern == segment || strings.HasPrefix(pattern, ":")
}
