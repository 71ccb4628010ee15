package jsonwalk

import "slices"

// Kind is the type of a Node.
type Kind uint8

// The kinds. Absent is what looking for a missing member finds.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Object
	Array
)

// Marks flag a value as unknown or sensitive. Each tool has its own way to write them, so its reader sets them.
type Marks uint8

// The marks. They hold for everything below the marked node too.
const (
	Unknown   Marks = 1 << iota // known only after apply, or encrypted
	Sensitive                   // not to be shown
)

// Node is the part of a JSON value that a Shape selected.
type Node struct {
	Name     string // within its object
	Kind     Kind
	Marks    Marks
	Text     string // of a String, Number or Bool
	Children []Node // of an Object or Array
}

// Get follows member names down from n. It steps through an array to its first element, since that
// is how Terraform writes a nested block.
func (n Node) Get(path ...string) Node {
	for _, name := range path {
		marks := n.Marks
		if n.Kind == Array && len(n.Children) > 0 {
			n = n.Children[0]
			marks |= n.Marks
		}
		if member := n.Member(name); member != nil {
			n = *member
		} else {
			n = Node{}
		}
		n.Marks |= marks
	}
	return n
}

// Elements returns the elements of an array, with its marks. An object stands for a list of one.
func (n Node) Elements() []Node {
	if n.Kind == Object {
		return []Node{n}
	}
	elements := slices.Clone(n.Children)
	for i := range elements {
		elements[i].Marks |= n.Marks
	}
	return elements
}

// With returns a copy of an object in which a member that it has is replaced.
func (n Node) With(name string, value Node) Node {
	n.Children = slices.Clone(n.Children)
	if member := n.Member(name); member != nil {
		*member = value
		member.Name = name
	}
	return n
}

// Member returns an object's member so that it can be changed, or nil.
func (n Node) Member(name string) *Node {
	if n.Kind == Object {
		for i := range n.Children {
			if n.Children[i].Name == name {
				return &n.Children[i]
			}
		}
	}
	return nil
}

// Is reports whether the node has the mark.
func (n Node) Is(mark Marks) bool { return n.Marks&mark != 0 }

// Exists reports whether the value is in the document, if only as a null.
func (n Node) Exists() bool { return n.Kind != Absent }

// IsTrue reports whether the value is the literal true.
func (n Node) IsTrue() bool { return n.Kind == Bool && n.Text == "true" }

// IsScalar reports whether the value has a Text.
func (n Node) IsScalar() bool { return n.Kind == String || n.Kind == Number || n.Kind == Bool }

// Shape selects members of an object, and of each object in an array, by name. The nil Shape
// selects everything.
type Shape map[string]Shape

// Add selects everything at and below the path.
func (sh Shape) Add(path ...string) {
	for i, name := range path {
		below, selected := sh[name]
		switch {
		case i == len(path)-1:
			sh[name] = nil
		case !selected:
			below = Shape{}
			sh[name] = below
		case below == nil:
			return
		}
		sh = below
	}
}

// Node reads the next value, keeping what the shape selects.
func (s *Stream) Node(shape Shape) Node { return s.Search(shape, nil) }

// Search is Node, and also keeps each object that has a wanted name, wherever it is.
func (s *Stream) Search(shape Shape, wanted func(name string) bool) Node {
	s.kept = kept{}
	return s.search(shape, wanted)
}

func (s *Stream) search(shape Shape, wanted func(name string) bool) Node {
	start := len(s.pending)
	switch s.peek() {
	case '"':
		return Node{Kind: String, Text: s.keep(s.scalar())}
	case '0':
		return Node{Kind: Number, Text: s.keep(s.scalar())}
	case 't', 'f':
		return Node{Kind: Bool, Text: s.keep(s.scalar())}
	case '[':
		for range s.Elements() {
			child := s.search(shape, wanted)
			s.pending = append(s.pending, child)
		}
		s.keep(nil)
		return Node{Kind: Array, Children: s.collect(start)}
	case '{':
		for raw := range s.Members() {
			if below, selected := shape[string(raw)]; selected || shape == nil {
				name := s.keep(raw)
				child := s.search(below, wanted)
				child.Name = name
				s.pending = append(s.pending, child)
			} else if wanted != nil {
				s.find(s.recent.get(raw), wanted)
			}
		}
		s.keep(nil)
		return Node{Kind: Object, Children: s.collect(start)}
	}
	s.Skip()
	s.keep(nil)
	return Node{Kind: Null}
}

// find adds the next value to the pending children if it is a wanted object, or leads to one. It
// keeps nothing else of the value.
func (s *Stream) find(name string, wanted func(string) bool) {
	start, n := len(s.pending), Node{Name: name, Kind: Object}
	switch next := s.peek(); {
	case next == '{' && wanted(name):
		n.Children = s.search(nil, nil).Children
	case next == '{':
		for raw := range s.Members() {
			s.find(s.recent.get(raw), wanted)
		}
		n.Children = s.collect(start)
	case next == '[':
		for range s.Elements() {
			s.find("", wanted)
		}
		n.Kind, n.Children = Array, s.collect(start)
	}
	if len(n.Children) > 0 {
		s.keep([]byte(name))
		s.pending = append(s.pending, n)
	}
}

// collect takes the children read since start, in one allocation of the right size.
func (s *Stream) collect(start int) []Node {
	children := slices.Clone(s.pending[start:])
	s.pending = s.pending[:start]
	return children
}
