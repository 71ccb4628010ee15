package store

import (
	"cmp"
	"context"
	"iter"
)

// PageBytes is a Pager's default for Query.MaxBytes. Judging a page takes many times its size in memory.
const PageBytes = 1 << 20

// Page collects the answer to a Query. It is for implementations, so that all end a page alike.
type Page struct {
	Query Query
	Docs  []Doc
	bytes int
}

// Add appends a document.
func (p *Page) Add(d Doc) {
	p.Docs = append(p.Docs, d)
	p.bytes += len(d.Body)
}

// IsFull reports whether the page has no room for another document.
func (p *Page) IsFull() bool {
	hasMaxBytes := p.Query.MaxBytes > 0 && p.bytes >= p.Query.MaxBytes
	return hasMaxBytes || len(p.Docs) >= p.Query.Limit
}

// PageOf returns the query's first page of some documents, which are in its order.
func PageOf(q Query, docs []Doc) Page {
	page := Page{Query: q}
	for _, d := range docs {
		if page.IsFull() {
			break
		}
		page.Add(d)
	}
	return page
}

// Pager runs a query a page at a time. Documents may be changed or deleted between pages.
type Pager struct {
	store    Store
	query    Query // of the next page
	maxLimit int
	done     bool
}

// NewPager returns a Pager whose pages are bounded in bytes as well as in count.
func NewPager(s Store, q Query) *Pager {
	q.MaxBytes = cmp.Or(q.MaxBytes, PageBytes)
	return &Pager{store: s, query: q, maxLimit: q.Limit}
}

// Done reports whether the last page has been read.
func (p *Pager) Done() bool { return p.done }

// Cursor returns the place of the last document that was read.
func (p *Pager) Cursor() Cursor { return p.query.After }

// Next returns the next page. Only the last one can be empty.
func (p *Pager) Next(ctx context.Context) ([]Doc, error) {
	found, err := p.store.Find(ctx, p.query)
	if err != nil {
		return nil, err
	}
	page := PageOf(p.query, found)
	p.done = !page.IsFull()
	if len(page.Docs) == 0 {
		return nil, nil
	}
	last := page.Docs[len(page.Docs)-1]
	p.query.After = Cursor{Due: last.Due, ID: last.ID}
	// Firestore may read, and bill, all that was asked for, so ask for no more than is likely to fit.
	p.query.Limit = min(p.maxLimit, HowManyFit(page.Docs, p.query.MaxBytes))
	return page.Docs, nil
}

// HowManyFit estimates from a sample how many documents it takes to fill some bytes.
func HowManyFit(sample []Doc, bytes int) int {
	total := 1
	for _, d := range sample {
		total += len(d.Body)
	}
	return 1 + bytes*len(sample)/total
}

// Pages runs a query to its end.
func Pages(ctx context.Context, s Store, q Query) iter.Seq2[[]Doc, error] {
	return func(yield func([]Doc, error) bool) {
		for pager := NewPager(s, q); !pager.Done(); {
			page, err := pager.Next(ctx)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) > 0 && !yield(page, nil) {
				return
			}
		}
	}
}
