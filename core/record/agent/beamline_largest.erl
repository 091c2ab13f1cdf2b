%% The longest mailboxes, the largest processes and the largest tables. Finding them reads every
%% process, so that is done only as often as costs a fiftieth of one scheduler. Those found are
%% then followed.
-module(beamline_largest).
-export([new/2, sample/1]).
-export_type([largest/0]).

-type subject() :: {mailbox | memory, pid()} | {table, ets:table()}.

-record(largest, {
    context :: beamline_agent:context(),
    names :: [beamline_select:name()],
    due :: integer(),
    followed = #{} :: #{subject() => beamline_samples:key()},
    memories = #{} :: #{pid() => {Bytes :: term(), Time :: integer(), Signs :: term()}}
}).
-opaque largest() :: #largest{}.

-define(TOP, 5).
-define(MOST_FOLLOWED, 64).
-define(REST_PER_SCAN, 50).
%% Asking for a process's memory can wake it.
-define(MEMORY_EVERY_NS, 1000000000).

%% `Names' are the mailboxes that are always followed.
-spec new(beamline_agent:context(), [beamline_select:name()]) -> largest().
new(Context, Names) ->
    #largest{context = Context, names = Names, due = erlang:monotonic_time()}.

-spec sample(largest()) -> {[beamline_samples:reading()], largest()}.
sample(#largest{names = Names} = Before) ->
    Now = erlang:monotonic_time(),
    Named = [{mailbox, Pid} || Pid <- beamline_select:find(Names)],
    Largest = follow(Named, scan_if_due(Now, Before)),
    Read = fun({Subject, Key}, {Readings, Acc}) ->
        case read(Subject, Now, Acc) of
            {unknown, Next} -> {Readings, Next};
            {Value, Next} -> {[{Key, Value} | Readings], Next}
        end
    end,
    Followed = lists:keysort(2, maps:to_list(Largest#largest.followed)),
    lists:foldr(Read, {[], Largest}, Followed).

-spec scan_if_due(integer(), largest()) -> largest().
scan_if_due(Now, #largest{due = Due} = Largest) when Now < Due ->
    Largest;
scan_if_due(Now, #largest{context = #{scanner := Scanner, own := Own}} = Largest) ->
    {Work, Found} = beamline_scanner:run(Scanner, fun() -> scan(Own) end),
    follow(Found, make_room(Found, Largest#largest{due = Now + ?REST_PER_SCAN * Work})).

%% By the items that wake nobody.
-spec scan([pid() | port()]) -> [subject()].
scan(Own) ->
    Empty = beamline_ranking:new(?TOP),
    Rank = fun(Pid, {ByLength, ByHeap} = Rankings) ->
        case
            lists:member(Pid, Own) orelse
                process_info(Pid, [message_queue_len, heap_size])
        of
            [{_, Length}, {_, Heap}] ->
                {
                    beamline_ranking:add(Length - 1, Pid, ByLength),
                    beamline_ranking:add(Heap, Pid, ByHeap)
                };
            _ ->
                Rankings
        end
    end,
    {Mailboxes, Heaps} = beamline_process:fold(Rank, {Empty, Empty}),
    [{mailbox, Pid} || Pid <- beamline_ranking:subjects(Mailboxes)] ++
        [{memory, Pid} || Pid <- beamline_ranking:subjects(Heaps)] ++
        [{table, Table} || Table <- beamline_tables:largest(?TOP)].

%% When too many are followed, only those that are still among the largest stay.
-spec make_room([subject()], largest()) -> largest().
make_room(_, #largest{followed = Followed} = Largest) when map_size(Followed) =< ?MOST_FOLLOWED ->
    Largest;
make_room(Found, #largest{followed = Followed, memories = Memories} = Largest) ->
    Largest#largest{
        followed = maps:with(Found, Followed),
        memories = maps:with([Pid || {memory, Pid} <- Found], Memories)
    }.

-spec follow([subject()], largest()) -> largest().
follow(Subjects, #largest{context = Context, followed = Followed} = Largest) ->
    New = [
        {Subject, key(Context, Subject)}
     || Subject <- Subjects,
        not is_map_key(Subject, Followed)
    ],
    Largest#largest{followed = maps:merge(Followed, maps:from_list(New))}.

-spec key(beamline_agent:context(), subject()) -> beamline_samples:key().
key(Context, {mailbox, Pid}) ->
    {mailbox, beamline_describe:title(Context, Pid)};
key(Context, {memory, Pid}) ->
    {process_memory, beamline_describe:title(Context, Pid)};
key(_, {table, Name}) when is_atom(Name) ->
    {table_memory, atom_to_binary(Name)};
key(_, {table, Table}) ->
    {table_memory,
        beamline_link:text("~ts #~b", [ets:info(Table, name), erlang:phash2(Table, 10000)])}.

-spec read(subject(), integer(), largest()) -> {number() | unknown, largest()}.
read({mailbox, Pid} = Subject, _, Largest) ->
    case process_info(Pid, message_queue_len) of
        {_, Length} -> {Length, Largest};
        undefined -> gone(Subject, Largest)
    end;
read({table, Table} = Subject, _, Largest) ->
    case ets:info(Table, memory) of
        undefined -> gone(Subject, Largest);
        Words -> {Words * erlang:system_info(wordsize), Largest}
    end;
read({memory, Pid} = Subject, Now, #largest{context = #{link := Link}} = Largest) ->
    Memories = Largest#largest.memories,
    case {Memories, signs_of_change(Pid)} of
        {_, undefined} ->
            gone(Subject, Largest);
        {#{Pid := {Bytes, Time, Seen}}, Signs} when Seen =:= Signs; Now - Time < ?MEMORY_EVERY_NS ->
            {Bytes, Largest};
        _ ->
            case beamline_process:memory(Link, Pid) of
                gone ->
                    gone(Subject, Largest);
                Bytes ->
                    Memory = {Bytes, Now, signs_of_change(Pid)},
                    {Bytes, Largest#largest{memories = Memories#{Pid => Memory}}}
            end
    end.

-spec signs_of_change(pid()) -> term().
signs_of_change(Pid) ->
    process_info(Pid, [reductions, message_queue_len]).

-spec gone(subject(), largest()) -> {0, largest()}.
gone({_, Who} = Subject, #largest{followed = Followed, memories = Memories} = Largest) ->
    {0, Largest#largest{
        followed = maps:remove(Subject, Followed),
        memories = maps:remove(Who, Memories)
    }}.
