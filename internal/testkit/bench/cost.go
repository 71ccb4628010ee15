package main

import (
	"context"
	"fmt"
)

// List prices in us-central1, in dollars, before any free tier.
const (
	readPrice    = 0.03 / 100_000
	writePrice   = 0.09 / 100_000 // also charged here for a delete, which costs less
	storagePrice = 0.15           // a GiB of Firestore for a month
	pubSubPrice  = 40.0 / 1024    // a GiB published, and again a GiB delivered
	requestPrice = 0.40 / 1_000_000
	secondPrice  = 0.000024 + 0.0000025 // one vCPU and one GiB
	jobPrice     = 0.10                 // a Cloud Scheduler job for a month
)

// What is assumed of an estate. Rates are for each resource and day.
const (
	days           = 30
	unchangedRate  = 1.0
	relabelledRate = 0.05
	driftRate      = 0.001                                        // each is resolved too
	auditRate      = unchangedRate + relabelledRate + 2*driftRate // one entry for each change
	applyRate      = 1.0 / stackSize
	messageKiB     = 8
	recordKiB      = 3 // with its index entries
	schedulerJobs  = 2
	// No two requests are taken to share an instance, which is the most expensive case.
	eventSeconds    = 0.1 // the unit of billing
	liveReadSeconds = 0.3
	applySeconds    = 1.0
	scanPageSeconds = 3.0
	scanPageSize    = 1000
)

// load is how often an operation happens in a month, and what each one takes.
type load struct {
	name            string
	times           float64
	each            counts
	pushes, seconds float64
}

func (ops operations) month(resources float64) []load {
	daily := days * resources
	episode := counts{ops.drift.reads + ops.resolution.reads, ops.drift.writes + ops.resolution.writes, ops.drift.notices + ops.resolution.notices}
	return []load{
		{"Events with no label change", daily * unchangedRate, ops.unchanged, 1, eventSeconds},
		{"Events with new labels", daily * relabelledRate, ops.created, 1, eventSeconds},
		{"Drift, opened and resolved", daily * driftRate, episode, 2, 4 * eventSeconds},
		{"Audit entries", daily * auditRate, ops.audit, 1, eventSeconds},
		{"Ticks", days * 24 * 60, ops.tick, 1, eventSeconds},
		{"State syncs", daily * applyRate, ops.apply, applyMessages, applySeconds},
		{"Daily scan", daily / scanSize, ops.scan, 0, scanPageSeconds * scanSize / scanPageSize},
	}
}

// bill is what a load costs, by service.
type bill struct{ firestore, pubSub, function float64 }

func (l load) bill() bill {
	const kiBPerGiB = 1 << 20
	return bill{
		firestore: l.times * (l.each.reads*readPrice + l.each.writes*writePrice),
		pubSub:    l.times * (l.pushes + l.each.notices) * 2 * messageKiB / kiBPerGiB * pubSubPrice,
		function:  l.times * (l.pushes*requestPrice + l.seconds*secondPrice),
	}
}

// line is one row of the monthly table, for one size of estate.
type line struct{ name, figure string }

func (ops operations) monthly(resources float64) []line {
	dollars := func(name string, sum float64) line { return line{name, fmt.Sprintf("$%.2f", sum)} }
	var lines []line
	var used counts
	var messages, functionTime float64
	fixed := resources*recordKiB/(1<<20)*storagePrice + schedulerJobs*jobPrice
	total := fixed
	for _, l := range ops.month(resources) {
		b := l.bill()
		sum := b.firestore + b.pubSub + b.function
		lines = append(lines, dollars(l.name, sum))
		total, functionTime = total+sum, functionTime+b.function
		used.reads, used.writes = used.reads+l.times*l.each.reads, used.writes+l.times*l.each.writes
		messages += l.times * (l.pushes + l.each.notices)
	}
	extra := counts{reads: ops.liveRead.reads - ops.audit.reads, writes: ops.liveRead.writes - ops.audit.writes}
	live := load{times: days * resources * auditRate, each: extra, seconds: liveReadSeconds}.bill()
	return append(lines,
		dollars("Storage and Cloud Scheduler", fixed), dollars("**Total**", total), dollars("Of that, the function", functionTime),
		dollars("With live reads, add", live.firestore+live.function),
		line{"Reads", count(used.reads)}, line{"Writes", count(used.writes)}, line{"Messages", count(messages)},
	)
}

func cost(ctx context.Context, _ *lab, r *report) error {
	topicOnly, err := countOperations(ctx, false)
	if err != nil {
		return err
	}
	ops, err := countOperations(ctx, true)
	if err != nil {
		return err
	}
	r.limit("Event with no label change, reads", ops.unchanged.reads, count, exactly(1))
	r.limit("Event with no label change, writes", ops.unchanged.writes, count, exactly(0))
	month := table{{"A month"}}
	for _, resources := range []float64{1000, 100_000, 1_000_000} {
		month[0] = append(month[0], count(resources)+" resources")
		for i, l := range ops.monthly(resources) {
			if len(month) == i+1 {
				month = append(month, []string{l.name})
			}
			month[i+1] = append(month[i+1], l.figure)
		}
	}
	r.tables = append(r.tables, operationsTable(topicOnly, ops), month)
	return nil
}
