package syntax

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/directload/directload/loaderr"
)

// Hints are what the /*+ ... */ comments of a statement ask for. Numbers are zero unless given.
type Hints struct {
	// Direct is set by direct(...) and append.
	Direct, NoDirect bool
	// Presorted is set by direct(false, ...).
	Presorted bool
	MaxErrors int64
	// Method is the third argument of direct, in lower case.
	Method              string
	Parallel, BatchSize int
	Timeout             time.Duration
}

// The methods of a direct load.
const (
	MethodFull       = "full"
	MethodInc        = "inc"
	MethodIncReplace = "inc_replace"
)

const maxBatchSize = 65536

// hintPattern takes a parenthesis that is never closed with all the rest, which keeps its time linear.
var hintPattern = regexp.MustCompile(`(\w+)\s*(?:\(([^)]*)\)|\([^)]*$)?`)

// maxHintsSize is the most bytes of all the hints of a statement.
const maxHintsSize = 64 << 10

// parseHints ignores the hints that it does not know, as OceanBase does.
func parseHints(comments []string) (h Hints, _ error) {
	all := strings.Join(comments, " ")
	if len(all) > maxHintsSize {
		return h, loaderr.New(loaderr.StatementTooLarge, "The hints of the statement are too long: the limit is %d KiB", maxHintsSize>>10)
	}
	for _, found := range hintPattern.FindAllStringSubmatch(strings.ToLower(all), -1) {
		args := strings.Split(found[2], ",")
		for i, arg := range args {
			args[i] = strings.TrimSpace(arg)
		}
		if usage := h.take(found[1], args); usage != "" {
			return h, loaderr.New(loaderr.BadArgument, "Incorrect arguments to hint %s: write %s", loaderr.Quote(found[0]), usage)
		}
	}
	return h, nil
}

// take records one hint. If its arguments are wrong, it returns how to write them.
func (h *Hints) take(name string, args []string) (usage string) {
	// The number comes last, because parallel may name a table before it.
	last := strings.Fields("0 " + args[len(args)-1])
	number, err := strconv.ParseInt(last[len(last)-1], 10, 64)
	switch name {
	case "append":
		h.Direct = true
	case "no_direct":
		h.NoDirect = true
	case "direct":
		if !h.takeDirect(args) {
			return "direct(true or false, allowed errors [, 'full', 'inc' or 'inc_replace'])"
		}
	case "parallel":
		h.Parallel, usage = int(min(number, math.MaxInt32)), "parallel(workers)"
	case "load_batch_size":
		h.BatchSize, usage = int(min(number, maxBatchSize)), "load_batch_size(rows)"
	case "query_timeout":
		h.Timeout, usage = Microseconds(number), "query_timeout(microseconds)"
	}
	if err == nil && number >= 0 && args[0] != "" {
		return ""
	}
	return usage
}

func (h *Hints) takeDirect(args []string) bool {
	if len(args) < 2 || len(args) > 3 {
		return false
	}
	sort, sortErr := strconv.ParseBool(args[0])
	allowed, allowedErr := strconv.ParseInt(args[1], 10, 64)
	h.Direct, h.Presorted, h.MaxErrors = true, !sort, allowed
	if len(args) == 3 {
		h.Method = strings.Trim(args[2], `'"`)
	}
	return sortErr == nil && allowedErr == nil && allowed >= 0 &&
		(len(args) == 2 || slices.Contains([]string{MethodFull, MethodInc, MethodIncReplace}, h.Method))
}

// Microseconds converts a time-out as SQL gives it, up to the longest that Go can hold.
func Microseconds(n int64) time.Duration {
	return time.Duration(min(n, math.MaxInt64/int64(time.Microsecond))) * time.Microsecond
}
