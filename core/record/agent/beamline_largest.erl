%% The longest mailboxes, the largest processes and the largest tables. Finding them reads every process, so
%% that is done only as often as costs a fiftieth of one scheduler. Those found are then followed.
-module(beamline_largest).
-export([new/2, sample/1, greatest/2, timed/1]).
-export_type([largest/0]).

-type kind() :: mailbox | memory | table.
-opaque largest() :: #{names := [beamline_select:name()], own := [pid() | port()], due := integer(),
                       followed := #{{kind(), term()} => tuple()}, sizes := #{pid() => tuple()}}.

-define(TOP, 5).
-define(MOST_FOLLOWED, 64).
-define(REST_PER_SCAN, 50).
-define(LONGEST_REDUCTION_NS, 100).
%% Asking a process for its memory wakes it, which shows as a short run.
-define(MEMORY_EVERY_NS, 1000000000).

-spec new([beamline_select:name()], [pid() | port()]) -> largest().
new(Names, Own) ->
    #{names => Names, own => Own, due => erlang:monotonic_time(), followed => #{}, sizes => #{}}.

-spec sample(largest()) -> {[{tuple(), number()}], largest()}.
sample(#{names := Names, due := Due} = Before) ->
    Now = erlang:monotonic_time(),
    Scanned = case Now >= Due of
                  true ->
                      {Work, Found} = timed(fun() -> scan(Before) end),
                      follow(Found, Before#{due := Now + ?REST_PER_SCAN * Work});
                  false -> Before
              end,
    #{followed := Followed} = Largest = follow([{mailbox, Pid} || Pid <- beamline_select:find(Names)], Scanned),
    lists:mapfoldl(fun({Subject, Key}, Acc) -> {Value, Next} = read(Subject, Now, Acc), {{Key, Value}, Next} end,
                   Largest, lists:keysort(2, maps:to_list(Followed))).

%% Gives the nanoseconds that it worked. Waiting for a busy process to answer, or for a turn to run, costs
%% nothing, so reductions bound what counts.
-spec timed(fun(() -> Result)) -> {integer(), Result}.
timed(Work) ->
    {_, Before} = process_info(self(), reductions),
    Since = erlang:monotonic_time(),
    Result = Work(),
    {_, After} = process_info(self(), reductions),
    {min(erlang:monotonic_time() - Since, ?LONGEST_REDUCTION_NS * (After - Before)), Result}.

%% By the fields that wake nobody.
-spec scan(largest()) -> [{kind(), term()}].
scan(#{own := Own}) ->
    Rows = [{Pid, Length, Heap} || Pid <- processes() -- Own,
                                   [{_, Length}, {_, Heap}] <- [process_info(Pid, [message_queue_len, heap_size])]],
    top(mailbox, [{Length, Pid} || {Pid, Length, _} <- Rows, Length > 1]) ++
        top(memory, [{Heap, Pid} || {Pid, _, Heap} <- Rows]) ++
        top(table, [{Words, Table} || Table <- ets:all(), Words <- [ets:info(Table, memory)], is_integer(Words)]).

-spec top(kind(), [{integer(), term()}]) -> [{kind(), term()}].
top(Kind, Sized) ->
    [{Kind, Subject} || Subject <- greatest(?TOP, Sized)].

-spec greatest(pos_integer(), [{integer(), Subject}]) -> [Subject].
greatest(Count, Sized) ->
    Keep = fun({Size, _}, {0, [{Least, _} | _]} = Full) when Size =< Least -> Full;
              (One, {0, Top}) -> {0, lists:merge([One], tl(Top))};
              (One, {Room, Top}) -> {Room - 1, lists:merge([One], Top)}
           end,
    [Subject || {_, Subject} <- element(2, lists:foldl(Keep, {Count, []}, Sized))].

%% When too many are followed, those that are no longer among the largest make room.
-spec follow([{kind(), term()}], largest()) -> largest().
follow(Subjects, #{followed := Followed, sizes := Sizes} = Largest) ->
    Kept = case map_size(Followed) > ?MOST_FOLLOWED andalso length(Subjects) > ?TOP of
               true -> maps:with(Subjects, Followed);
               false -> Followed
           end,
    Largest#{sizes := maps:filter(fun(Pid, _) -> is_map_key({memory, Pid}, Kept) end, Sizes),
             followed := maps:merge(Kept, maps:from_list([{Subject, key(Subject)} || Subject <- Subjects,
                                                                                  not is_map_key(Subject, Kept)]))}.

-spec key({kind(), term()}) -> tuple().
key({mailbox, Pid}) -> {{"Mailbox of ~ts", [beamline_census:title(Pid)]}, messages};
key({memory, Pid}) -> {{"Memory of ~ts", [beamline_census:title(Pid)]}, 'B'};
key({table, Name}) when is_atom(Name) -> {{"Table ~ts", [Name]}, 'B'};
key({table, Table}) -> {{"Table ~ts #~b", [ets:info(Table, name), erlang:phash2(Table, 10000)]}, 'B'}.

-spec read({kind(), term()}, integer(), largest()) -> {number(), largest()}.
read({mailbox, Pid} = Subject, _, Largest) ->
    case process_info(Pid, message_queue_len) of {_, Length} -> {Length, Largest}; undefined -> gone(Subject, Largest) end;
read({table, Table} = Subject, _, Largest) ->
    case ets:info(Table, memory) of undefined -> gone(Subject, Largest); Words -> {Words * erlang:system_info(wordsize), Largest} end;
read({memory, Pid} = Subject, Now, #{sizes := Sizes} = Largest) ->
    case {Sizes, process_info(Pid, [reductions, message_queue_len])} of
        {_, undefined} ->
            gone(Subject, Largest);
        {#{Pid := {Bytes, Time, Seen}}, Signs} when Seen =:= Signs; Now - Time < ?MEMORY_EVERY_NS ->
            {Bytes, Largest};
        _ ->
            case process_info(Pid, memory) of
                {_, Bytes} -> {Bytes, Largest#{sizes := Sizes#{Pid => {Bytes, Now, process_info(Pid, [reductions, message_queue_len])}}}};
                undefined -> gone(Subject, Largest)
            end
    end.

-spec gone({kind(), term()}, largest()) -> {0, largest()}.
gone({_, Who} = Subject, #{followed := Followed, sizes := Sizes} = Largest) ->
    {0, Largest#{followed := maps:remove(Subject, Followed), sizes := maps:remove(Who, Sizes)}}.
