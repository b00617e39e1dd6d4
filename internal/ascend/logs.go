package ascend

import (
	"slices"
	"strconv"
)

// The variables through which the operator's command lines follow a policy's logRotate.
const (
	LogVariablePrefix   = "NPU_OPERATOR_"
	LogLevelVariable    = LogVariablePrefix + "LOG_LEVEL"
	LogFileVariable     = LogVariablePrefix + "LOG_FILE"
	LogRotateVariable   = LogVariablePrefix + "ROTATE"
	LogMaxAgeVariable   = LogVariablePrefix + "MAX_AGE"
	LogCompressVariable = LogVariablePrefix + "COMPRESS"
)

// LogLevels is in the order of MindCluster's numbers, which start at -1.
var LogLevels = []string{"debug", "info", "warning", "error", "critical"}

// LogLevelNumber spells a level, such as "debug", as MindCluster's programs take it.
func LogLevelNumber(level string) string { return strconv.Itoa(slices.Index(LogLevels, level) - 1) }

// LogLevelName undoes LogLevelNumber. It returns "" for a number that is no level.
func LogLevelName(number string) string {
	for _, level := range LogLevels {
		if LogLevelNumber(level) == number {
			return level
		}
	}
	return ""
}
