// Google's logging library. A check that fails and a fatal message do not return, and text may be streamed into each.
#pragma once

#define CHECK(condition) if (condition) {} else abort(), std::cerr << ""
#define CHECK_EQ(a, b) CHECK((a) == (b))
#define CHECK_NE(a, b) CHECK((a) != (b))
#define CHECK_LT(a, b) CHECK((a) < (b))
#define CHECK_LE(a, b) CHECK((a) <= (b))
#define CHECK_GT(a, b) CHECK((a) > (b))
#define CHECK_GE(a, b) CHECK((a) >= (b))
#define CHECK_NOTNULL(pointer) (pointer)
#define LOG_ASSERT CHECK
#define DCHECK CHECK
#define DCHECK_EQ CHECK_EQ
#define DCHECK_NE CHECK_NE
#define DCHECK_LT CHECK_LT
#define DCHECK_LE CHECK_LE
#define DCHECK_GT CHECK_GT
#define DCHECK_GE CHECK_GE

#define __LAUNCHLINT_LOG_IF_INFO(condition) if (!(condition)) {} else std::cerr
#define __LAUNCHLINT_LOG_IF_WARNING __LAUNCHLINT_LOG_IF_INFO
#define __LAUNCHLINT_LOG_IF_ERROR __LAUNCHLINT_LOG_IF_INFO
#define __LAUNCHLINT_LOG_IF_FATAL(condition) CHECK(!(condition))
#define __LAUNCHLINT_LOG_IF_DFATAL __LAUNCHLINT_LOG_IF_ERROR
#define LOG_IF(severity, condition) __LAUNCHLINT_LOG_IF_##severity(condition)
#define LOG(severity) __LAUNCHLINT_LOG_IF_##severity(true)
#define DLOG LOG
#define VLOG(level) LOG_IF(INFO, __launchlint_input(0, 1))
