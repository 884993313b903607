package spelling

import "errors"

func (e *Evidence) facts() []*bool {
	return []*bool{&e.point, &e.comma, &e.dayFirst, &e.monthFirst, &e.written}
}

// MarshalBinary lets gob carry evidence to the workers of a load.
func (e Evidence) MarshalBinary() ([]byte, error) {
	var bits byte
	for i, fact := range e.facts() {
		if *fact {
			bits |= 1 << i
		}
	}
	return []byte{bits}, nil
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (e *Evidence) UnmarshalBinary(data []byte) error {
	if len(data) != 1 {
		return errors.New("evidence is one byte")
	}
	for i, fact := range e.facts() {
		*fact = data[0]&(1<<i) != 0
	}
	return nil
}
