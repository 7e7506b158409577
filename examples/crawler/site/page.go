package site

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

const maxPageSize = 8 << 20

// A Page is what came of an address.
type Page struct {
	URL    string
	Result string   // the status, or why there is none
	Links  []string // to the same site
}

// A redirect counts as a link, so that it obeys the rate and stays on the site.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Get downloads a page, and picks out its links as the body streams in. It returns an
// error only if another attempt might go better.
func Get(ctx context.Context, address string) (Page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Page{URL: address, Result: err.Error()}, nil
	}
	response, err := client.Do(request)
	if err != nil {
		return Page{}, err
	}
	defer response.Body.Close()

	page := Page{URL: address, Result: response.Status}
	switch status := response.StatusCode; {
	case status >= 500 || status == http.StatusTooManyRequests:
		return Page{}, errors.New(response.Status)
	case status/100 == 3:
		page.link(request.URL, response.Header.Get("Location"))
	case status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		err = page.scan(request.URL, http.MaxBytesReader(nil, response.Body, maxPageSize))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Page{URL: address, Result: "larger than 8 MiB"}, nil
	}
	return page, err
}

func (p *Page) scan(base *url.URL, body io.Reader) error {
	tokens := html.NewTokenizer(body)
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		for _, attr := range token.Attr {
			if token.Data == "a" && attr.Key == "href" {
				p.link(base, attr.Val)
			}
		}
	}
	if err := tokens.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (p *Page) link(base *url.URL, href string) {
	if u, err := base.Parse(strings.TrimSpace(href)); err == nil && u.Scheme == base.Scheme && strings.EqualFold(u.Host, base.Host) {
		p.Links = append(p.Links, canonical(u))
	}
}

func canonical(u *url.URL) string {
	u.Host, u.Path, u.Fragment = strings.ToLower(u.Host), cmp.Or(u.Path, "/"), ""
	return u.String()
}
