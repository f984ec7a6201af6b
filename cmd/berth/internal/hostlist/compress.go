package hostlist

import (
	"fmt"
	"strconv"
	"strings"
)

// Compress is the reverse of Expand. It keeps the order, so only neighbours share brackets.
func Compress(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	var list []string
	for len(names) > 0 {
		prefix, digits := split(names[0])
		run := []string{digits}
		for _, name := range names[1:] {
			other, more := split(name)
			if other != prefix || digits == "" || more == "" {
				break
			}
			run = append(run, more)
		}
		if names = names[len(run):]; len(run) > 1 {
			digits = "[" + ranges(run) + "]"
		}
		list = append(list, prefix+digits)
	}
	return strings.Join(list, ",")
}

// split cuts off the number that ends a name, if it is short enough to count with.
func split(name string) (prefix, digits string) {
	if prefix = strings.TrimRight(name, "0123456789"); len(name)-len(prefix) > 18 {
		return name, ""
	}
	return prefix, name[len(prefix):]
}

func ranges(numbers []string) string {
	var all []string
	for len(numbers) > 0 {
		first, _ := strconv.Atoi(numbers[0])
		count := 1
		for count < len(numbers) && numbers[count] == fmt.Sprintf("%0*d", len(numbers[0]), first+count) {
			count++
		}
		if all = append(all, numbers[0]); count > 1 {
			all[len(all)-1] += "-" + numbers[count-1]
		}
		numbers = numbers[count:]
	}
	return strings.Join(all, ",")
}
