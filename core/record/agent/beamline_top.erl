%% The processes that work hardest, have the longest mailboxes or are the largest. They are ranked
%% by the items that wake nobody, and only the few that come first are asked for more.
-module(beamline_top).
-export([run/2]).

-define(BY_REDUCTIONS, 25).
-define(BY_SIZE, 10).
-define(SHORTEST_INTERVAL_MS, 1000).
%% Among many processes it looks less often, so as to take a hundredth of one scheduler at most.
-define(REST_PER_ROUND, 100).
-define(TOTAL_BITS, 36).
-define(TAG_BITS, 23).
-define(MOST_PROBES, 1000).

%% Each process's reductions at the last look, as a hash table in an array. A map would take ten
%% times the memory. A place holds a tag for the pid, above the low bits of its total. One more, at
%% the end, counts the places that are taken.
-type totals() :: atomics:atomics_ref().
-type row() :: {pid(), Reductions :: integer(), Mailbox :: integer()}.

%% What an idle process was last seen to be: its name and its current function.
-type idle() :: #{pid() => {binary(), binary()}}.

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(#{scanner := Scanner, own := Own} = Context, Before) ->
    garbage_collect(),
    Settings = beamline_samplers:await_aspect([top], Before),
    Since = erlang:monotonic_time(),
    {_, {_, Totals}} = beamline_scanner:run(Scanner, fun() -> scan(Own, new_totals(0)) end),
    receive
    after ?SHORTEST_INTERVAL_MS div 4 -> ok
    end,
    loop(Context, Settings, Since, Totals, #{}).

-spec loop(beamline_agent:context(), beamline_agent:settings(), integer(), totals(), idle()) ->
    no_return().
loop(
    #{link := Link, scanner := Scanner, own := Own} = Context,
    #{interval := Interval} = Settings,
    Since,
    Before,
    Idle
) ->
    Time = erlang:monotonic_time(),
    {Work, {Rows, Totals}} = beamline_scanner:run(Scanner, fun() -> scan(Own, Before) end),
    Described = lists:filtermap(fun(Row) -> describe(Context, Row, Time - Since, Idle) end, Rows),
    beamline_link:records(Link, [{top, Time, Described}]),
    lists:foreach(fun(Row) -> forgive_answer(Row, Totals) end, Rows),
    garbage_collect(),
    Seen = maps:from_list([{Pid, {Name, Function}} || {Pid, Name, _, _, _, Function} <- Described]),
    receive
    after lists:max([Interval, ?SHORTEST_INTERVAL_MS, ?REST_PER_ROUND * Work div 1000000]) -> ok
    end,
    #{aspects := Aspects} = Next = beamline_samplers:sleep(0, Settings),
    case lists:member(top, Aspects) of
        true -> loop(Context, Next, Time, Totals, Seen);
        false -> run(Context, Next)
    end.

%% Answering has cost an idle process a few reductions, which are not its own work.
-spec forgive_answer(row(), totals()) -> ok.
forgive_answer({Pid, Reductions, _}, Totals) ->
    case Reductions =:= 0 andalso process_info(Pid, reductions) of
        {_, Total} -> put_total(Totals, Pid, Total);
        _ -> ok
    end.

-spec scan([pid() | port()], totals()) -> {[row()], totals()}.
scan(Own, Before) ->
    Totals = with_room(Before, erlang:system_info(process_count)),
    Rank = fun(Pid, {ByWork, ByMailbox, ByHeap} = Rankings) ->
        case
            lists:member(Pid, Own) orelse
                process_info(Pid, [reductions, message_queue_len, heap_size])
        of
            [{_, Total}, {_, Mailbox}, {_, Heap}] ->
                Work = low_bits(Total - get_total(Before, Pid)),
                put_total(Totals, Pid, Total),
                Row = {Pid, Work, Mailbox},
                {
                    beamline_ranking:add(Work, Row, ByWork),
                    beamline_ranking:add(Mailbox, Row, ByMailbox),
                    beamline_ranking:add(Heap, Row, ByHeap)
                };
            _ ->
                Rankings
        end
    end,
    BySize = beamline_ranking:new(?BY_SIZE),
    Ranked = beamline_process:fold(Rank, {beamline_ranking:new(?BY_REDUCTIONS), BySize, BySize}),
    {lists:usort(lists:flatmap(fun beamline_ranking:subjects/1, tuple_to_list(Ranked))), Totals}.

%% Its row in the record, unless it has gone.
-spec describe(beamline_agent:context(), row(), pos_integer(), idle()) -> {true, tuple()} | false.
describe(#{link := Link} = Context, {Pid, Reductions, Mailbox}, Nanoseconds, Idle) ->
    case beamline_process:memory(Link, Pid) of
        gone ->
            false;
        Memory ->
            {Name, Function} =
                case Idle of
                    #{Pid := Known} when Reductions =:= 0 -> Known;
                    _ -> beamline_describe:name_and_function(Context, Pid)
                end,
            {true, {Pid, Name, Reductions * 1000000000 div Nanoseconds, Memory, Mailbox, Function}}
    end.

-spec new_totals(non_neg_integer()) -> totals().
new_totals(Count) ->
    atomics:new(Count + Count div 2 + ?MOST_PROBES, []).

%% Processes that have gone keep their places, until those fill up.
-spec with_room(totals(), non_neg_integer()) -> totals().
with_room(Totals, Count) ->
    Places = places(Totals),
    case max(atomics:get(Totals, Places + 1), Count) > Places - Places div 4 of
        true -> new_totals(Count);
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

-spec put_total(totals(), pid(), non_neg_integer()) -> ok.
put_total(Totals, Pid, Total) ->
    {Place, Tag} = find_place(Totals, Pid),
    case atomics:exchange(Totals, Place, (Tag bsl ?TOTAL_BITS) + low_bits(Total)) of
        0 -> atomics:add(Totals, places(Totals) + 1, 1);
        _ -> ok
    end.

%% 0 for a process that is new.
-spec get_total(totals(), pid()) -> non_neg_integer().
get_total(Totals, Pid) ->
    {Place, Tag} = find_place(Totals, Pid),
    case atomics:get(Totals, Place) of
        Entry when Entry bsr ?TOTAL_BITS =:= Tag -> low_bits(Entry);
        _ -> 0
    end.
