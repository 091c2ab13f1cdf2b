%% The processes that work hardest, have the longest mailboxes or are the largest. They are ranked
%% by the items that wake nobody, and only the few that come first are asked for more.
%%
%% A large node cannot be scanned every second. Between its scans, this looks at those that came
%% first and at those that the sampler has found on a CPU.
-module(beamline_top).
-export([run/2]).

-define(BY_REDUCTIONS, 25).
-define(BY_SIZE, 10).
-define(SHORTEST_INTERVAL_MS, 1000).
%% So that the scans take a hundredth of one scheduler at most.
-define(REST_PER_SCAN, 100).

-type row() :: {pid(), Reductions :: integer(), Mailbox :: integer()}.

-record(top, {
    context :: beamline_agent:context(),
    %% Everyone's reductions at the last scan, its time, and when the next may be.
    totals :: beamline_totals:totals(),
    scanned_at :: integer(),
    scan_due :: integer(),
    %% The reductions of those who are looked at between scans, and when they were read.
    followed = #{} :: #{pid() => integer()},
    followed_at :: integer(),
    %% What a process was last seen to be: its name and its current function.
    seen = #{} :: #{pid() => {binary(), binary()}}
}).

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(Context, Before) ->
    garbage_collect(),
    Settings = beamline_samplers:await_aspect([top], Before),
    Now = erlang:monotonic_time(),
    {Rows, Top} = scan(#top{
        context = Context,
        totals = beamline_totals:new(0),
        scanned_at = Now,
        scan_due = Now,
        followed_at = Now
    }),
    loop(Settings, follow(Rows, Settings, Top), ?SHORTEST_INTERVAL_MS div 4).

-spec loop(beamline_agent:settings(), #top{}, pos_integer()) -> no_return().
loop(Before, #top{context = Context} = Top, Rest) ->
    receive
    after Rest -> ok
    end,
    #{aspects := Aspects, interval := Interval} = Settings = beamline_samplers:sleep(0, Before),
    Next = max(Interval, ?SHORTEST_INTERVAL_MS),
    case lists:member(top, Aspects) of
        true -> loop(Settings, look(Settings, Next * 1000000, Top), Next);
        false -> run(Context, Settings)
    end.

%% A scan that comes seldom would give the means of a long time, so it only chooses whom to follow.
-spec look(beamline_agent:settings(), pos_integer(), #top{}) -> #top{}.
look(Settings, Interval, #top{scanned_at = Since, scan_due = Due} = Top) when
    Due - Since =< Interval
->
    {Rows, Scanned} = scan(Top),
    follow(Rows, Settings, send(Rows, Scanned#top.scanned_at - Since, Scanned));
look(Settings, _, #top{followed = Followed, followed_at = Since} = Top) ->
    Now = erlang:monotonic_time(),
    Rank = fun(Pid, Before, Rankings) -> rank(Pid, fun(Total) -> Total - Before end, Rankings) end,
    Rows = leaders(maps:fold(Rank, new_rankings(), Followed)),
    Sent = send(Rows, Now - Since, Top),
    {Found, Scanned} =
        case Now >= Top#top.scan_due of
            true -> scan(Sent);
            false -> {[], Sent}
        end,
    follow(Rows ++ Found, Settings, Scanned).

-spec follow([row()], beamline_agent:settings(), #top{}) -> #top{}.
follow(Rows, #{sampler := Sampler}, #top{context = #{own := Own}} = Top) ->
    Busy = [
        Pid
     || Sampler =:= signals, Pid <- beamline_tracer:take_busy(), not lists:member(Pid, Own)
    ],
    Totals = [
        {Pid, Total}
     || Pid <- [Pid || {Pid, _, _} <- Rows] ++ Busy, {_, Total} <- [process_info(Pid, reductions)]
    ],
    Top#top{followed = maps:from_list(Totals), followed_at = erlang:monotonic_time()}.

-spec send([row()], pos_integer(), #top{}) -> #top{}.
send(
    Rows, Nanoseconds, #top{context = #{link := Link} = Context, seen = Seen, totals = Totals} = Top
) ->
    Time = erlang:monotonic_time(),
    Described = lists:filtermap(fun(Row) -> describe(Context, Row, Nanoseconds, Seen) end, Rows),
    beamline_link:records(Link, [{top, Time, Described}]),
    lists:foreach(fun(Row) -> forgive_answer(Row, Totals) end, Rows),
    garbage_collect(),
    Top#top{
        seen = maps:from_list([
            {Pid, {Name, Function}}
         || {Pid, Name, _, _, _, Function} <- Described
        ])
    }.

%% Answering has cost an idle process a few reductions, which are not its own work.
-spec forgive_answer(row(), beamline_totals:totals()) -> ok.
forgive_answer({Pid, Reductions, _}, Totals) ->
    case Reductions =:= 0 andalso process_info(Pid, reductions) of
        {_, Total} -> beamline_totals:put(Totals, Pid, Total);
        _ -> ok
    end.

-spec scan(#top{}) -> {[row()], #top{}}.
scan(#top{context = #{scanner := Scanner, own := Own}, totals = Before} = Top) ->
    Time = erlang:monotonic_time(),
    Totals = beamline_totals:with_room(Before, erlang:system_info(process_count)),
    Rank = fun(Pid, Rankings) ->
        Work = fun(Total) ->
            Growth = beamline_totals:growth(Before, Pid, Total),
            beamline_totals:put(Totals, Pid, Total),
            Growth
        end,
        case lists:member(Pid, Own) of
            true -> Rankings;
            false -> rank(Pid, Work, Rankings)
        end
    end,
    {Work, Rows} = beamline_scanner:run(Scanner, fun() ->
        leaders(beamline_process:fold(Rank, new_rankings()))
    end),
    {Rows, Top#top{totals = Totals, scanned_at = Time, scan_due = Time + ?REST_PER_SCAN * Work}}.

-spec new_rankings() -> tuple().
new_rankings() ->
    {
        beamline_ranking:new(?BY_REDUCTIONS),
        beamline_ranking:new(?BY_SIZE),
        beamline_ranking:new(?BY_SIZE)
    }.

%% `WorkOf' turns its total of reductions into those since the last look.
-spec rank(pid(), fun((integer()) -> integer()), tuple()) -> tuple().
rank(Pid, WorkOf, {ByWork, ByMailbox, ByHeap} = Rankings) ->
    case process_info(Pid, [reductions, message_queue_len, heap_size]) of
        [{_, Total}, {_, Mailbox}, {_, Heap}] ->
            Work = WorkOf(Total),
            Row = {Pid, Work, Mailbox},
            {
                beamline_ranking:add(Work, Row, ByWork),
                beamline_ranking:add(Mailbox, Row, ByMailbox),
                beamline_ranking:add(Heap, Row, ByHeap)
            };
        undefined ->
            Rankings
    end.

-spec leaders(tuple()) -> [row()].
leaders(Rankings) ->
    lists:usort(lists:flatmap(fun beamline_ranking:subjects/1, tuple_to_list(Rankings))).

%% Its row in the record, unless it has gone.
-spec describe(beamline_agent:context(), row(), pos_integer(), #{pid() => {binary(), binary()}}) ->
    {true, tuple()} | false.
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
