// CUB's and hipCUB's collectives. Each may write the items that it is given, with values from other work-items.

namespace cub {

using Max = cuda::maximum<>;
using Min = cuda::minimum<>;
using Sum = std::plus<>;

struct Collective {
  struct TempStorage {};
  Collective() {}
  template <class S> Collective(S& storage) {}

  template <class... A> static void exchange(A&... items);
  template <class... A> static auto one_warp(A&&... parts) {
    exchange(parts...);
    return __launchlint_exchanged();
  }
};

template <int X> struct OfBlock : Collective {
  void* scratch = nullptr;
  OfBlock() {}
  template <class S> OfBlock(S& storage) : scratch(&storage) {}

  // It reads its scratch space after its last barrier, so a second call needs another. Racecheck agrees for CUDA 13.
  template <class... A> auto whole_block(A&&... parts) {
    __launchlint_group_size(X);
    return part_of_block(parts...);
  }
  // It is told how many work-items have a value, so the block may be smaller.
  template <class... A> auto part_of_block(A&&... parts) {
    __launchlint_barrier(scratch);
    return one_warp(parts...);
  }
  // Racecheck finds no hazard between two such calls, with the default algorithm.
  template <class... A> static auto repeatable(A&&... parts) {
    __launchlint_group_size(X);
    __launchlint_barrier();
    return one_warp(parts...);
  }
};

template <class T> struct Uninitialized {
  T storage;
  T& Alias() { return storage; }
};

int RowMajorTid(int x, int y, int z) { return threadIdx.x + (y == 1 ? 0 : threadIdx.y * x) + (z == 1 ? 0 : threadIdx.z * x * y); }

void CTA_SYNC() { __launchlint_barrier(); }
int CTA_SYNC_AND(int holds) { return __syncthreads_and(holds); }
int CTA_SYNC_OR(int holds) { return __syncthreads_or(holds); }

// A reduction only reads its arguments.
template <class T, int X, class... A> struct BlockReduce : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... B> auto Sum(B... parts) { return sizeof...(parts) > 1 ? part_of_block() : whole_block(); }
  template <class... B> auto Reduce(B... parts) { return sizeof...(parts) > 2 ? part_of_block() : whole_block(); }
};

template <class T, class... A> struct WarpReduce : Collective {
  using Collective::Collective;
  template <class... B> auto Sum(B... parts) { return one_warp(); }
  template <class... B> auto Reduce(B... parts) { return one_warp(); }
  template <class... B> auto Max(B... parts) { return one_warp(); }
  template <class... B> auto Min(B... parts) { return one_warp(); }
  template <class... B> auto HeadSegmentedSum(B... parts) { return one_warp(); }
  template <class... B> auto TailSegmentedSum(B... parts) { return one_warp(); }
};

template <class T, int X, class... O> struct BlockScan : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto InclusiveSum(A&&... parts) { return repeatable(parts...); }
  template <class... A> auto ExclusiveSum(A&&... parts) { return repeatable(parts...); }
  template <class... A> auto InclusiveScan(A&&... parts) { return repeatable(parts...); }
  template <class... A> auto ExclusiveScan(A&&... parts) { return repeatable(parts...); }
};

template <class T, int X, class... O> struct BlockRadixSort : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto Sort(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto SortDescending(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto SortBlockedToStriped(A&&... parts) { return repeatable(parts...); }
  template <class... A> auto SortDescendingBlockedToStriped(A&&... parts) { return repeatable(parts...); }
};

template <class T, int X, class... O> struct BlockMergeSort : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto Sort(A&&... parts) { return repeatable(parts...); }
  template <class... A> auto StableSort(A&&... parts) { return repeatable(parts...); }
};

template <class T, int X, class... O> struct BlockExchange : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto StripedToBlocked(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto BlockedToStriped(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto ScatterToBlocked(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto ScatterToStriped(A&&... parts) { return whole_block(parts...); }
};

template <class T, int X, class... O> struct BlockDiscontinuity : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto FlagHeads(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto FlagTails(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto FlagHeadsAndTails(A&&... parts) { return whole_block(parts...); }
};

template <class T, int X, class... O> struct BlockAdjacentDifference : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto SubtractLeft(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto SubtractRight(A&&... parts) { return whole_block(parts...); }
};

template <class T, int X, class... O> struct BlockShuffle : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto Offset(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto Rotate(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto Up(A&&... parts) { return whole_block(parts...); }
  template <class... A> auto Down(A&&... parts) { return whole_block(parts...); }
};

template <class T, int X, class... O> struct BlockHistogram : OfBlock<X> {
  using OfBlock<X>::OfBlock;
  template <class... A> auto Histogram(A&&... parts) { return repeatable(parts...); }
};

// Some of their algorithms transpose, with a barrier. The default one, which follows the count of items, has none.
template <class... O> struct OfTile : Collective {
  OfTile() {}
  template <class S> OfTile(S& storage) {}

  template <class... A> static auto transfer(A&&... parts) {
    if (sizeof...(O) > 1) __launchlint_possible_barrier();
    return one_warp(parts...);
  }
};

template <class T, int X, class... O> struct BlockLoad : OfTile<O...> {
  using OfTile<O...>::OfTile;
  template <class... A> auto Load(A&&... parts) { return transfer(parts...); }
};

template <class T, int X, class... O> struct BlockStore : OfTile<O...> {
  using OfTile<O...>::OfTile;
  template <class... A> auto Store(A&&... parts) { return transfer(parts...); }
};

template <class T, class... O> struct WarpScan : Collective {
  using Collective::Collective;
  template <class... A> auto InclusiveSum(A&&... parts) { return one_warp(parts...); }
  template <class... A> auto ExclusiveSum(A&&... parts) { return one_warp(parts...); }
  template <class... A> auto InclusiveScan(A&&... parts) { return one_warp(parts...); }
  template <class... A> auto ExclusiveScan(A&&... parts) { return one_warp(parts...); }
  template <class... A> auto Scan(A&&... parts) { return one_warp(parts...); }
};

}
