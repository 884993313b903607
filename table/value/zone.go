package value

import (
	"regexp"
	"strings"
	"time"

	"github.com/directload/directload/loaderr"
)

var zoneOffset = regexp.MustCompile(`^([+-])(\d\d?):([0-5]\d)$`)

// ZoneNamed takes an offset, SYSTEM, or a name from the time zone database.
func ZoneNamed(name string) (*time.Location, error) {
	if parts := zoneOffset.FindStringSubmatch(name); parts != nil {
		offset, _ := time.ParseDuration(parts[1] + parts[2] + "h" + parts[3] + "m")
		if offset == 0 {
			return time.UTC, nil
		} else if offset.Abs() <= 14*time.Hour {
			return time.FixedZone(name, int(offset.Seconds())), nil
		}
	} else if strings.EqualFold(name, "SYSTEM") {
		return time.Local, nil
	} else if zone, err := time.LoadLocation(name); err == nil && name != "" {
		return zone, nil
	}
	return nil, loaderr.New(loaderr.UnknownTimeZone, "use an offset from '-14:00' to '+14:00', or a name such as 'Asia/Shanghai'")
}

// WallClock returns what the clocks of a zone, or with none of UTC, show at an instant. Both count microseconds from 1970.
func WallClock(micros int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return micros
	}
	_, offset := time.UnixMicro(micros).In(zone).Zone()
	return micros + int64(offset)*microsPerSecond
}
