%% Each process's reductions at the last scan, as a hash table in an array. A map would take ten
%% times the memory. A place holds a tag for the pid, above the low bits of its total. One more, at
%% the end, counts the places that are taken.
-module(beamline_totals).
-export([new/1, with_room/2, put/3, growth/3]).
-export_type([totals/0]).

-opaque totals() :: atomics:atomics_ref().

-define(TOTAL_BITS, 36).
-define(TAG_BITS, 23).
-define(MOST_PROBES, 1000).

-spec new(non_neg_integer()) -> totals().
new(Count) ->
    atomics:new(Count + Count div 2 + ?MOST_PROBES, []).

%% Processes that have gone keep their places, until those fill up.
-spec with_room(totals(), non_neg_integer()) -> totals().
with_room(Totals, Count) ->
    Places = places(Totals),
    case max(atomics:get(Totals, Places + 1), Count) > Places - Places div 4 of
        true -> new(Count);
        false -> Totals
    end.

-spec places(totals()) -> pos_integer().
places(Totals) ->
    map_get(size, atomics:info(Totals)) - 1.

-spec low_bits(integer()) -> non_neg_integer().
low_bits(Number) ->
    Number band ((1 bsl ?TOTAL_BITS) - 1).

%% The place of the pid, or the empty one where it would go; and its tag.
-spec find_place(totals(), pid()) -> {pos_integer(), pos_integer()}.
find_place(Totals, Pid) ->
    Size = places(Totals),
    Tag = 1 + erlang:phash2([Pid], 1 bsl (?TAG_BITS - 1)),
    {probe(Totals, Size, erlang:phash2(Pid, Size), Tag, ?MOST_PROBES), Tag}.

%% So many may have been spawned since the table was sized that it is full. One then takes another's
%% place.
-spec probe(totals(), pos_integer(), non_neg_integer(), pos_integer(), non_neg_integer()) ->
    pos_integer().
probe(Totals, Size, Index, Tag, Left) ->
    case atomics:get(Totals, Index + 1) bsr ?TOTAL_BITS of
        Found when Found =:= Tag; Found =:= 0; Left =:= 0 -> Index + 1;
        _ -> probe(Totals, Size, (Index + 1) rem Size, Tag, Left - 1)
    end.

-spec put(totals(), pid(), non_neg_integer()) -> ok.
put(Totals, Pid, Total) ->
    {Place, Tag} = find_place(Totals, Pid),
    case atomics:exchange(Totals, Place, (Tag bsl ?TOTAL_BITS) + low_bits(Total)) of
        0 -> atomics:add(Totals, places(Totals) + 1, 1);
        _ -> ok
    end.

%% Since its total was last put; all of it for a process that is new.
-spec growth(totals(), pid(), non_neg_integer()) -> non_neg_integer().
growth(Totals, Pid, Total) ->
    {Place, Tag} = find_place(Totals, Pid),
    case atomics:get(Totals, Place) of
        Entry when Entry bsr ?TOTAL_BITS =:= Tag -> low_bits(Total - Entry);
        _ -> low_bits(Total)
    end.
