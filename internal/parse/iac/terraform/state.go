package terraform

import (
	"cmp"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// instance is one object in a state.
type instance struct {
	declare.Instance
	managed bool
	deposed string
	key     jsonwalk.Node // its count index or for_each key
}

// heldInstances is how many of a resource's instances are read before they are handed on.
const heldInstances = 256

// readResource reads one element of a raw state's resources.
func readResource(s *jsonwalk.Stream, add func(*instance)) {
	var (
		module, resourceType, name, provider string
		managed                              bool
		instances                            []*instance
	)
	flush := func() {
		address := module + resourceType + "." + name
		block := declare.BlockOf(address)
		for i, in := range instances {
			in.Type, in.Address, in.Block = resourceType, address+instanceKey(in.key), block
			in.Provider, in.managed = cmp.Or(in.Provider, provider), managed
			add(in)
			instances[i] = nil
		}
		instances = instances[:0]
	}
	for member := range s.Members() {
		switch string(member) {
		case "module":
			module = s.Text() + "."
		case "mode":
			managed = readMode(s)
		case "type":
			resourceType = s.Text()
		case "name":
			name = s.Text()
		case "provider":
			provider = providerAlias(s.Text())
		case "instances":
			if mayMatter(resourceType) {
				for range s.Elements() {
					instances = append(instances, readInstance(s))
					// One resource may have most of the file's instances. Terraform writes them last,
					// so they must all be held only in a file whose members were sorted.
					headerRead := managed && resourceType != "" && name != ""
					if len(instances) == heldInstances && headerRead {
						flush()
					}
				}
				continue
			}
			// Of any other type it only matters that the state has one.
			for range s.Elements() {
				if len(instances) == 0 {
					instances = append(instances, &instance{})
				}
			}
		}
	}
	flush()
}

// readMode reports whether a resource is managed. A damaged mode must not pass for a data source,
// since the resource would then be released.
func readMode(s *jsonwalk.Stream) bool {
	return s.OneOf("managed", "data", "ephemeral", "list") == "managed"
}

// mayMatter is true for a type that has not been read yet, as when the members are sorted.
func mayMatter(resourceType string) bool { return resourceType == "" || declare.Relevant(resourceType) }

func readInstance(s *jsonwalk.Stream) *instance {
	var (
		in                    instance
		attributes, sensitive jsonwalk.Node
	)
	for member := range s.Members() {
		switch string(member) {
		case "index_key":
			in.key = s.Node(nil)
		case "deposed":
			in.deposed = s.Text()
		case "provider": // OpenTofu's providers can differ by instance
			in.Provider = providerAlias(s.Text())
		case "attributes":
			attributes = readAttributes(s)
		case "sensitive_attributes":
			sensitive = s.Node(nil)
		}
	}
	unwrapDynamic(attributes)
	for _, path := range sensitive.Children {
		markPath(&attributes, path.Children)
	}
	in.Inputs, in.Outputs = attributes, attributes
	return &in
}

// readValues reads the "values" of `show -json`.
func readValues(s *jsonwalk.Stream, add func(*instance)) {
	for member := range s.Members() {
		if string(member) == "root_module" {
			readModule(s, add)
		}
	}
}

func readModule(s *jsonwalk.Stream, add func(*instance)) {
	for member := range s.Members() {
		switch string(member) {
		case "resources":
			for range s.Elements() {
				add(readShown(s))
			}
		case "child_modules":
			for range s.Elements() {
				readModule(s, add)
			}
		}
	}
}

func readShown(s *jsonwalk.Stream) *instance {
	var (
		in                    instance
		attributes, sensitive jsonwalk.Node
	)
	for member := range s.Members() {
		switch string(member) {
		case "address":
			in.Address = s.Text()
		case "index":
			in.key = s.Node(nil)
		case "mode":
			in.managed = readMode(s)
		case "type":
			in.Type = s.Text()
		case "deposed_key":
			in.deposed = s.Text()
		case "values":
			if mayMatter(in.Type) {
				attributes = readAttributes(s)
			}
		case "sensitive_values":
			sensitive = s.Node(attributeShape())
		}
	}
	markFlagged(&attributes, sensitive, jsonwalk.Sensitive)
	in.Address = withKey(in.Address, in.key)
	in.Block, in.Inputs, in.Outputs = declare.BlockOf(in.Address), attributes, attributes
	return &in
}
