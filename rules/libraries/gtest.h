// GoogleTest. A test is a method of an heir of its fixture, and an assertion that fails returns from its function.
#pragma once

// The method has the macro's name, so a finding is said to lie in `TEST_F` whether or not this header is read.
#define TEST_F(fixture, name) \
  struct fixture##_##name##_Test : fixture { void TEST_F(); }; \
  void fixture##_##name##_Test::TEST_F()
#define TEST_P(fixture, name) \
  struct fixture##_##name##_Test : fixture { void TEST_P(); }; \
  void fixture##_##name##_Test::TEST_P()

#define FAIL() return std::cerr << ""
#define GTEST_FAIL FAIL
#define GTEST_SKIP FAIL
#define ASSERT_TRUE(...) if (__VA_ARGS__) {} else FAIL()
#define ASSERT_FALSE(...) ASSERT_TRUE(!(__VA_ARGS__))
#define ASSERT_EQ(a, b) ASSERT_TRUE((a) == (b))
#define ASSERT_NE(a, b) ASSERT_TRUE((a) != (b))
#define ASSERT_LT(a, b) ASSERT_TRUE((a) < (b))
#define ASSERT_LE(a, b) ASSERT_TRUE((a) <= (b))
#define ASSERT_GT(a, b) ASSERT_TRUE((a) > (b))
#define ASSERT_GE(a, b) ASSERT_TRUE((a) >= (b))
