package engine_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

const warnOfCostCenter = "require: [{severity: info, labels: {cost-center: {pattern: 'cc-[0-9]+'}}}]"

func TestAWarningIsInfoAndLeavesDriftOnItsKeyAsDrift(t *testing.T) {
	s := newStory(t)
	s.adopts(warnOfCostCenter)
	app := s.stack("app", additive)
	app.applies("env=prod")
	s.expect("cost-center: absent → absent (foreign, info, none)")
	s.cloud.shows("env=prod cost-center=tbd")
	s.because("cost-center", engine.NotAllowed) // and not merely a foreign key

	app.applies("env=prod cost-center=cc-1")
	s.cloud.shows("env=prod cost-center=tbd")
	s.expect("cost-center: cc-1 → tbd (user, drift, set)")
}

func TestAnEnforcedRequirementBeatsAWarning(t *testing.T) {
	const enforced, warning = "{labels: {env: {values: [dev, prod]}}}", "{severity: info, labels: {env: {values: [prod]}}}"
	for _, both := range []string{enforced + ", " + warning, warning + ", " + enforced} {
		s := newStory(t)
		s.adopts("require: [" + both + "]")
		s.cloud.shows("")
		s.expect("env: absent → absent (foreign, violation, none)")
		s.same("required", []string{s.record.Findings[0].Required.String()}, []string{"one of dev, prod"})
		s.cloud.shows("env=dev")
		s.expect("env: absent → dev (foreign, info, none)")
	}
}

func TestNoCommandTurnsAWarningIntoAViolation(t *testing.T) {
	s := newStory(t)
	s.adopts("require: [{labels: {env: {values: [dev]}}}, {severity: info, labels: {env: {values: [prod]}}}]")
	s.cloud.shows("env=dev")
	fix := remedy.For(s.record.Name, s.record.AssetType, s.record.Findings[0])
	s.same("fix", []string{fix.Best()}, []string{"No value meets every requirement on this label, so correct the policy."})
}

func TestEachStackHasTheSeverityOfItsOwnRequirements(t *testing.T) {
	s := newStory(t)
	s.adopts("require: [{severity: info, labels: {team: {}}}, {match: {stack: web}, labels: {team: {}}}]")
	s.stack("app", additive).applies("env=prod")
	s.stack("web", additive).applies("env=prod")
	var got []string
	for _, v := range s.record.Findings[0].PerStack() {
		got = append(got, v.Stack+" "+string(v.Severity))
	}
	s.same("severities", got, []string{"web violation", "app info"})
}

func TestARequirementIsOnTheMapsThatItNames(t *testing.T) {
	const service, template = "run.googleapis.com/Service", "compute.googleapis.com/InstanceTemplate"
	type maps = map[label.Field]label.Labels
	bare, labelled := values("env=prod"), values("team=web")
	revision := maps{labels: bare, "template.labels": bare, "template.annotations": bare}
	disks := maps{labels: bare, "disk[0].labels": labelled, "disk[1].labels": bare, "disk[2].labels": bare}
	for name, tc := range map[string]struct {
		match, assetType string
		maps             maps
		want             []string
	}{
		"no field":           {"{}", service, revision, []string{"labels"}},
		"a template":         {"{field: template.labels}", service, revision, []string{"template.labels"}},
		"every map":          {"{field: '*'}", service, revision, []string{"labels", "template.labels"}},
		"a type without it":  {"{field: template.labels}", bucketType, maps{labels: bare}, nil},
		"a map not yet seen": {"{field: template.labels}", service, maps{labels: bare}, nil},
		"each disk":          {"{field: 'disk[].labels'}", template, disks, []string{"disk[1].labels", "disk[2].labels"}},
		"one disk":           {"{field: 'disk[1].labels'}", template, disks, []string{"disk[1].labels"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.adopts("require: [{match: " + tc.match + ", labels: {team: {}}}]")
			s.cloud.assetType = tc.assetType
			o := s.cloud.changes(bare)
			o.Maps = tc.maps
			s.cloud.delivers(o)
			var got []string
			for _, f := range s.record.Findings {
				got = append(got, string(f.Field))
			}
			s.same("maps in breach", got, tc.want)
		})
	}
}

func TestABreachIsNotFixedInTheCloudWhileAnyCodeHasASay(t *testing.T) {
	s := storyWithStandards(t)
	ignoring := s.stack("app", additive)
	ignoring.ignore.All = true
	ignoring.applies("env=prod")
	s.isFixedIn(engine.InCloud)
	s.stack("web", authoritative).applies("env=prod")
	s.isFixedIn(engine.InResource)
}
