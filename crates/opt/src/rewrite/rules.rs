//! The rules of integer algebra, tried in order. [`super::pattern`] has the notation, and checks each rule.
//!
//! A rule must not add work when the operations that it matches have other uses, and must not undo another.

pub(super) const RULES: &str = "
x + 0 => x
x - c => x + -c
x - x => 0
0 - x => -x
(x + c) + d => x + (c + d)
(c - x) + d => (c + d) - x
c - (x + d) => (c - d) - x
c - (d - x) => x + (c - d)
x + -y => x - y
x - -y => x + y
(x - y) + y => x
(x + y) - y => x
x - (x - y) => y
x - (x + y) => -y
(x - y) - x => -y
(x + y) - (x + z) => y - z
(x - z) - (y - z) => x - y
(x - y) - (x - z) => z - y
((x + y) + c) - y => x + c
-(-x) => x
-(x - y) => y - x
~x + 1 => -x

x * 0 => 0
x * 1 => x
x * -1 => -x
x * c => x << ctz(c) if popcount(c) == 1
(x * c) * d => x * (c * d)
(x << c) * d => x * (d << c) if c <u WIDTH
(x * c) << d => x * (c << d) if d <u WIDTH
-x * c => x * -c
-x * -y => x * y
(x * c) + (x * d) => x * (c + d)
(x * c) + x => x * (c + 1)

x / 1 => x
x / -1 => -x
x % 1 => 0
x % -1 => 0
x /u c => x >> ctz(c) if popcount(c) == 1
x %u c => x & (c - 1) if popcount(c) == 1
(x % c) == 0 => (x & (c - 1)) == 0 if popcount(c) == 1
(x % c) != 0 => (x & (c - 1)) != 0 if popcount(c) == 1

x & 0 => 0
x & -1 => x
x & x => x
x | 0 => x
x | -1 => -1
x | x => x
x ^ 0 => x
x ^ -1 => ~x
x ^ x => 0
~(~x) => x
x & ~x => 0
x | ~x => -1
(x & c) & d => x & (c & d)
(x | c) | d => x | (c | d)
(x ^ c) ^ d => x ^ (c ^ d)
(x | c) & d => d if (c & d) == d
(x | c) & d => x & d if (c & d) == 0
(x & y) & y => x & y
(x | y) | y => x | y
(x ^ y) ^ y => x
(x & y) | y => y
(x | y) & y => y
(x & c) | (x & d) => x & (c | d)
(x & y) | (~x & z) => ((y ^ z) & x) ^ z
(x & y) ^ (~x & z) => ((y ^ z) & x) ^ z

x << 0 => x
x >> 0 => x
x >>s 0 => x
x rotl 0 => x
0 << x => 0
0 >> x => 0
0 >>s x => 0
(x << c) << d => x << (c + d) if c <u WIDTH && d <u (WIDTH - c)
(x >> c) >> d => x >> (c + d) if c <u WIDTH && d <u (WIDTH - c)
(x >>s c) >>s d => x >>s (c + d) if c <u WIDTH && d <u (WIDTH - c)
(x << c) << d => 0 if c <u WIDTH && (WIDTH - c) <=u d
(x >> c) >> d => 0 if c <u WIDTH && (WIDTH - c) <=u d
(x >>s c) >>s d => x >>s (WIDTH - 1) if c <u WIDTH && (WIDTH - c) <=u d
(x >> c) << c => x & (-1 << c) if c <u WIDTH
(x >>s c) << c => x & (-1 << c) if c <u WIDTH
(x >> c) & d => x >> c if c <u WIDTH && ((-1 >> c) & ~d) == 0
(x << c) & d => x << c if c <u WIDTH && ((-1 << c) & ~d) == 0
(x << c) | (x >> d) => x rotl c if (c + d) == WIDTH
(x << c) ^ (x >> d) => x rotl c if (c + d) == WIDTH
(x << c) + (x >> d) => x rotl c if (c + d) == WIDTH

0 <u x => x != 0
x <=u 0 => x == 0
x <u 1 => x == 0
1 <=u x => x != 0
(x - y) == 0 => x == y
(x - y) != 0 => x != y
(x ^ y) == 0 => x == y
(x ^ y) != 0 => x != y
-x == c => x == -c
-x != c => x != -c
(x & c) == c => (x & c) != 0 if popcount(c) == 1
(x & c) != c => (x & c) == 0 if popcount(c) == 1
";
