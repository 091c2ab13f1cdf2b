%% The tracer process: all events where the NIF cannot be loaded, and otherwise those of system_profile, which
%% no NIF can receive. It keeps what the NIF would, as {event, Time, Scheduler, {Subject, Tag, ...}}.
-module(beamline_collector).
-export([start/2, pid/1, select/2, open_gate/1, choose/2, await_run/2, stop/1, status/1, flush/1]).
-export_type([collector/0]).

-opaque collector() :: {pid(), atomics:atomics_ref()}.
-type event() :: {Time :: integer(), Scheduler :: integer() | undefined, Subject :: term(), Tag :: atom(), list()}.

-define(FROM, 1).
-define(UNTIL, 2).
-define(IS_OPEN, 3).
-define(EVENTS, 4).
-define(STOP, 5).
%% After those comes a bit for each hash of a pid that is awaited.
-define(AWAITED_BITS, (1 bsl 23)).
-define(BITS_IN_A_WORD, 32).
-define(NEVER, (1 bsl 62)).
-define(BATCH, 512).
-define(MESSAGE_BYTES, 200).
%% What waiting for a call's return adds to its stack, even in a loop of tail calls.
-define(CALL_BYTES, 48).
%% Beyond this a message is not read through.
-define(SMALL_BYTES, 4096).

-record(state, {link :: beamline_link:link(),
                settings :: beamline_agent:settings(),
                shared :: atomics:atomics_ref(),
                is_selected :: fun((term()) -> boolean()),
                offset = erlang:time_offset() :: integer(),
                binary_bytes = binary_bytes() :: non_neg_integer(),
                has_opened = false :: boolean(),
                holders = #{} :: #{pid() => non_neg_integer()},
                chosen = #{} :: #{pid() => true},
                entry_points = #{} :: #{term() => pos_integer()},
                reported = #{} :: #{module() | pid() => true},
                second = {0, 0} :: {integer(), integer()},
                bytes = 0 :: non_neg_integer(),
                kept = [] :: [tuple()]}).

-spec start(beamline_link:link(), beamline_agent:settings()) -> collector().
start(Link, Settings) ->
    Shared = atomics:new(?STOP + awaited_words(Settings), []),
    _ = [atomics:put(Shared, Place, ?NEVER) || Place <- [?FROM, ?UNTIL]],
    State = #state{link = Link, settings = Settings, shared = Shared, is_selected = fun(_) -> true end},
    {beamline_guard:start_helper(fun() -> loop([], State) end), Shared}.

-spec awaited_words(beamline_agent:settings()) -> non_neg_integer().
awaited_words(#{backend := bifs, mode := trace}) -> ?AWAITED_BITS div ?BITS_IN_A_WORD;
awaited_words(_) -> 0.

%% {The word, the bit}
-spec awaited_bit(pid()) -> {pos_integer(), pos_integer()}.
awaited_bit(Pid) ->
    Hash = erlang:phash2(Pid, ?AWAITED_BITS),
    {?STOP + 1 + Hash div ?BITS_IN_A_WORD, 1 bsl (Hash rem ?BITS_IN_A_WORD)}.

%% The agent is told when this process next runs, if runs come here.
-spec await_run(collector(), pid()) -> ok.
await_run({_, Shared}, Pid) ->
    {Word, Bit} = awaited_bit(Pid),
    case atomics:info(Shared) of
        #{size := ?STOP} -> ok;
        _ -> atomics:put(Shared, Word, atomics:get(Shared, Word) bor Bit)
    end.

-spec pid(collector()) -> pid().
pid({Pid, _}) -> Pid.

%% Profile messages come for every process, selected or not.
-spec select(collector(), fun((term()) -> boolean())) -> ok.
select({Collector, _}, IsSelected) ->
    Collector ! {select, IsSelected},
    ok.

-spec open_gate(collector()) -> ok.
open_gate({_, Shared}) ->
    atomics:put(Shared, ?FROM, erlang:monotonic_time()),
    atomics:put(Shared, ?IS_OPEN, 1).

-spec choose(collector(), pid()) -> ok.
choose({Collector, _}, Pid) ->
    Collector ! {choose, Pid},
    ok.

%% Events up to now are still kept, however late they are read.
-spec stop(collector()) -> ok.
stop({_, Shared}) ->
    stop_for(Shared, 1).

-spec stop_for(atomics:atomics_ref(), 1..3) -> ok.
stop_for(Shared, Reason) ->
    case atomics:compare_exchange(Shared, ?STOP, 0, Reason) of
        ok -> atomics:put(Shared, ?UNTIL, erlang:monotonic_time());
        _ -> ok
    end.

-spec status(collector()) -> {Stop :: atom(), Events :: integer(), IsOpen :: boolean()}.
status({_, Shared}) ->
    {element(atomics:get(Shared, ?STOP) + 1, {none, asked, memory, rate}), atomics:get(Shared, ?EVENTS),
     atomics:get(Shared, ?IS_OPEN) =:= 1}.

-spec flush(collector()) -> ok.
flush({Collector, _}) ->
    Delivered = erlang:trace_delivered(all),
    receive {trace_delivered, all, Delivered} -> ok end,
    Monitor = monitor(process, Collector),
    Collector ! {flush, self(), Monitor},
    receive
        Monitor -> demonitor(Monitor, [flush]), ok;
        {'DOWN', Monitor, _, _, _} -> ok
    end.

-spec loop([event()], #state{}) -> no_return().
loop(Held, State) ->
    First = receive Message -> [Message] after (case Held of [] -> infinity; _ -> 0 end) -> [] end,
    {Due, Later} = case State#state.settings of
                       #{around := none} -> {[read(Taken, State) || Taken <- First ++ take(?BATCH)], []};
                       _ -> in_time_order(Held, First, State)
                   end,
    loop(Later, keep_all(Due, 0, State)).

-spec take(non_neg_integer()) -> list().
take(0) -> [];
take(Count) -> receive Message -> [Message | take(Count - 1)] after 0 -> [] end.

%% One process opens the gate for the others, and their messages can overtake its own.
-spec in_time_order([event()], list(), #state{}) -> {[event()], [event()]}.
in_time_order(Held, First, State) ->
    Now = erlang:monotonic_time(),
    Messages = First ++ take_until(erlang:trace_delivered(all)),
    {Events, _} = lists:mapfoldl(fun after_own_events/2, #{}, Held ++ [read(Message, State) || Message <- Messages]),
    lists:splitwith(fun(Event) -> element(1, Event) =< Now end, lists:keysort(1, Events)).

-spec take_until(reference()) -> list().
take_until(Delivered) ->
    receive
        {trace_delivered, all, Delivered} -> [];
        Message -> [Message | take_until(Delivered)]
    end.

%% A meta trace is stamped only to the microsecond.
-spec after_own_events(event(), map()) -> {event(), map()}.
after_own_events({Time, _, Subject, _, _} = Event, Latest) ->
    Later = max(Time, maps:get(Subject, Latest, Time)),
    {setelement(1, Event, Later), Latest#{Subject => Later}}.

-spec read(term(), #state{}) -> event().
read({trace_ts, Subject, Tag, Data, Scheduler, Time}, _) when is_integer(Time) ->
    {Time, Scheduler, Subject, Tag, [Data]};
read({trace_ts, Subject, Tag, Data, More, Scheduler, Time}, _) when is_integer(Time) ->
    {Time, Scheduler, Subject, Tag, [Data, More]};
read({trace_ts, Subject, call, Call, Purpose, Stamp}, State) ->
    {time_of(Stamp, State), undefined, Subject, Purpose, [Call]};
read({trace_ts, Subject, _ReturnOrRaise, Function, _, Stamp}, State) ->
    {time_of(Stamp, State), undefined, Subject, left, [Function]};
read({profile, Subject, Tag, Location, Time}, _) ->
    {Time, undefined, Subject, Tag, [Location]};
read({seq_trace, Label, Info, Stamp}, State) ->
    {time_of(Stamp, State), undefined, Label, seq_trace, [Info]};
%% With no stamp, it is dated when it is read, which can be after the stop.
read({seq_trace, Label, Info}, #state{shared = Shared}) ->
    {min(erlang:monotonic_time(), atomics:get(Shared, ?UNTIL)), undefined, Label, seq_trace, [Info]};
read({Tag, Argument}, _) when Tag =:= choose; Tag =:= select ->
    {-?NEVER, undefined, Argument, Tag, []};
read({flush, From, Tag}, _) ->
    {erlang:monotonic_time(), undefined, From, flush, [Tag]};
read(_, _) ->
    {-?NEVER, undefined, undefined, unknown, []}.

-spec time_of(term(), #state{}) -> integer().
time_of({Mega, Seconds, Micro}, #state{offset = Offset}) -> ((Mega * 1000000 + Seconds) * 1000000 + Micro) * 1000 - Offset;
time_of({Time, _Unique}, _) -> Time;
time_of(Time, _) when is_integer(Time) -> Time.

-spec keep_all([event()], non_neg_integer(), #state{}) -> #state{}.
keep_all([{_, _, From, flush, [Tag]} | Events], Count, State) ->
    Sent = send(Count, State),
    From ! Tag,
    keep_all(Events, 0, Sent);
keep_all([Event | Events], Count, State) when Count =< ?BATCH ->
    keep_all(Events, Count + 1, follow(Event, keep(Event, State)));
keep_all([], Count, State) ->
    send(Count, State);
keep_all(Events, Count, State) ->
    keep_all(Events, 0, send(Count, State)).

%% Measuring the mailbox walks it, so that waits until it would be too large if it held more of what has just been read.
-spec is_over_memory(non_neg_integer(), #state{}) -> boolean().
is_over_memory(Read, #state{settings = #{max_memory := Limit}, bytes = Bytes, link = Link} = State) ->
    Room = Limit - beamline_link:queued_bytes(Link),
    {_, Waiting} = process_info(self(), message_queue_len),
    Waiting * (?MESSAGE_BYTES + Bytes div max(Read, 1)) > Room andalso
        element(2, process_info(self(), memory)) + max(binary_bytes() - State#state.binary_bytes, 0) > Room.

-spec binary_bytes() -> non_neg_integer().
binary_bytes() ->
    try erlang:memory(binary) catch error:notsup -> 0 end.

-spec send(non_neg_integer(), #state{}) -> #state{}.
send(Read, #state{shared = Shared, kept = Kept, second = {Second, Before}} = State) ->
    #{max_rate := MaxRate} = State#state.settings,
    beamline_link:records(State#state.link, lists:reverse(Kept)),
    Events = atomics:add_get(Shared, ?EVENTS, length(Kept)),
    _ = atomics:get(Shared, ?STOP) =:= 0 andalso is_over_memory(Read, State) andalso stop_for(Shared, 2),
    _ = Events - Before > MaxRate andalso stop_for(Shared, 3),
    Sent = State#state{kept = [], bytes = 0},
    case erlang:monotonic_time(second) of
        Second -> Sent;
        Next -> Sent#state{second = {Next, Events}, reported = #{}}
    end.

-spec keep(event(), #state{}) -> #state{}.
keep({_, _, _, note, [{auth, set_cookie, [_, Cookie]}]}, State) when is_atom(Cookie) ->
    beamline_shape:hide(Cookie),
    State;
%% The call itself is traced just before it is entered.
keep({_, _, Pid, call, [Around | _]} = Event, #state{settings = #{around := Around}, holders = Holders} = State)
  when map_size(Holders) =:= 0 ->
    Opened = keep(Event, hold(Event, 1, State)),
    Opened#state{holders = #{Pid => 0}};
keep({Time, _, _, Tag, _} = Event, #state{shared = Shared, settings = #{dropped_kinds := Dropped}} = State) ->
    Kind = kind_of(Tag),
    IsOpen = case State#state.settings of
                 #{around := Around, backend := nif} when Around =/= none -> element(3, beamline_tracer:status());
                 _ -> map_size(State#state.holders) > 0 orelse Time >= atomics:get(Shared, ?FROM)
             end,
    TellsIdentity = lists:member(Tag, [spawned, exit, register, open, closed, note]),
    case (IsOpen orelse TellsIdentity) andalso Kind =/= none andalso not lists:member(Kind, Dropped) andalso
         Time =< atomics:get(Shared, ?UNTIL) of
        true when IsOpen; State#state.has_opened -> keep(Kind, Event, State);
        true -> keep(Kind, setelement(1, Event, early), State);
        false -> State
    end.

-spec kind_of(atom()) -> atom().
kind_of(Tag) when Tag =:= in; Tag =:= out; Tag =:= in_exiting; Tag =:= out_exiting; Tag =:= out_exited -> run;
kind_of(Tag) when Tag =:= send; Tag =:= send_to_non_existing_process -> send;
kind_of(Tag) when Tag =:= call; Tag =:= return_to -> call;
kind_of(Tag) when Tag =:= gc_minor_start; Tag =:= gc_minor_end; Tag =:= gc_major_start; Tag =:= gc_major_end -> gc;
kind_of(Tag) when Tag =:= spawn; Tag =:= spawned; Tag =:= open -> spawn;
kind_of(Tag) when Tag =:= exit; Tag =:= closed -> exit;
kind_of(Tag) when Tag =:= link; Tag =:= getting_linked -> link;
kind_of(Tag) when Tag =:= register; Tag =:= unregister -> register;
kind_of(Tag) when Tag =:= active; Tag =:= inactive -> profile;
kind_of(Tag) when Tag =:= 'receive'; Tag =:= note; Tag =:= seq_trace -> Tag;
kind_of(_) -> none.

-spec keep(atom(), tuple(), #state{}) -> #state{}.
keep(Kind, {_, _, _, _, [Message | Rest]} = Event, State) when Kind =:= send; Kind =:= 'receive' ->
    #{labels := Labels, keeps_labels := Keeps, min_message := Least, max_message := Most} = State#state.settings,
    Size = iolist_size(term_to_iovec(Message)),
    Words = erts_debug:flat_size(Message),
    Digest = digest(Message, Size, Words),
    Counted = State#state{bytes = State#state.bytes + Size + 8 * Words},
    IsListed = Labels =/= [] andalso Labels -- beamline_shape:label_names(Message) =/= Labels,
    case (Labels =:= [] orelse IsListed =:= Keeps) andalso Size >= Least andalso Size =< Most of
        true -> add(Event, [beamline_shape:message(Message), beamline_shape:name(hd(Rest ++ [undefined])), Size, Digest], Counted);
        false -> Counted
    end;
keep(call, {_, _, Subject, _, Data} = Event, #state{settings = #{one_in := OneIn}, chosen = Chosen} = State) ->
    case OneIn =:= 1 orelse is_map_key(Subject, Chosen) of
        true -> add(Event, Data, State);
        false -> report(unchosen, Subject, State)
    end;
keep(profile, {_, _, Subject, _, Data} = Event, #state{is_selected = IsSelected} = State) ->
    case IsSelected(Subject) of true -> add(Event, Data, State); false -> State end;
keep(gc, {_, _, _, _, [Info]} = Event, State) ->
    add(Event, [lists:sum([Words || {Key, Words} <- Info, Key =:= heap_size orelse Key =:= old_heap_size])], State);
keep(spawn, {_, _, _, open, [Owner, Command]} = Event, State) ->
    add(Event, [Owner, beamline_shape:program(atom_to_list(Command))], State);
keep(spawn, {_, _, _, _, [Other, Call]} = Event, State) ->
    add(Event, [Other, beamline_entry:find(Call)], State#state{bytes = State#state.bytes + 8 * erts_debug:flat_size(Call)});
keep(note, {_, _, _, _, [Call]} = Event, State) ->
    add(Event, [beamline_shape:note(Call)], State);
keep(seq_trace, {_, _, Label, _, [{Kind, _Serial, From, To, Message}]} = Event, State) ->
    Info = {Kind, 0, beamline_shape:name(From), beamline_shape:name(To), beamline_shape:message(Message)},
    add(setelement(3, Event, beamline_shape:seq_label(Label)), [Info], State);
keep(exit, {_, _, _, _, [Reason | _]} = Event, State) ->
    add(Event, [beamline_shape:reason(Reason)], State);
keep(run, {_, _, _, _, Data} = Event, State) ->
    add(Event, Data, State);
keep(_, {_, _, _, _, [Data | _]} = Event, State) ->
    add(Event, [beamline_shape:term(Data)], State).

%% Its lowest bit says that the message is mostly binaries or literals, which size_shared/1 leaves out.
-spec digest(term(), pos_integer(), non_neg_integer()) -> non_neg_integer().
digest(Message, Size, Words) when Size =< ?SMALL_BYTES ->
    2 * erlang:phash2(Message) + bit(8 * Words < Size);
digest(Message, Size, Words) ->
    bit(8 * Words < Size orelse is_mostly_literals(Message, Words)).

-spec is_mostly_literals(term(), non_neg_integer()) -> boolean().
is_mostly_literals(Message, Words) ->
    erts_debug:size_shared(Message) < Words div 4.

-spec bit(boolean()) -> 0 | 1.
bit(true) -> 1;
bit(false) -> 0.

-spec add(tuple(), list(), #state{}) -> #state{}.
add({Time, Scheduler, Subject, Tag, _}, Data, #state{settings = #{aspects := Aspects}, kept = Kept} = State) ->
    Shown = case lists:member(schedulers, Aspects) of true -> Scheduler; false -> undefined end,
    State#state{kept = [{event, Time, Shown, list_to_tuple([Subject, Tag | Data])} | Kept]}.

%% Tells the agent, at most once a second.
-spec report(module | unchosen, atom() | pid(), #state{}) -> #state{}.
report(_, Name, #state{reported = Reported} = State) when is_map_key(Name, Reported) ->
    State;
report(Tag, Name, #state{reported = Reported, settings = #{agent := Agent}} = State) ->
    Agent ! {Tag, Name},
    State#state{reported = Reported#{Name => true}}.

%% What an event changes, whether or not it was kept.
-spec follow(event(), #state{}) -> #state{}.
follow({_, _, _, call, [{Module, _, _} | _]}, State) ->
    report(module, Module, State);
follow({_, _, Pid, gate, [{Module, Function, _}]} = Event, #state{settings = #{around := {Module, Function, _}}} = State) ->
    hold(Event, maps:get(Pid, State#state.holders, 0) + 1, report(module, Module, State));
follow({_, _, _, gate, [{Module, _, _}]}, State) ->
    report(module, Module, State);
follow({_, _, Pid, left, [Around]} = Event, #state{settings = #{around := Around}, holders = Holders} = State) ->
    hold(Event, maps:get(Pid, Holders, 1) - 1, State);
follow({_, _, Pid, exit, _} = Event, #state{chosen = Chosen} = State) ->
    hold(Event, 0, State#state{chosen = maps:remove(Pid, Chosen)});
follow({_, _, Pid, in, _}, #state{shared = Shared, settings = #{agent := Agent}} = State) when is_pid(Pid) ->
    {Word, Bit} = awaited_bit(Pid),
    case atomics:get(Shared, Word) band Bit =/= 0 of
        false -> ok;
        true -> Agent ! {ran, Pid}, atomics:sub(Shared, Word, Bit)
    end,
    State;
follow({_, _, IsSelected, select, _}, State) ->
    State#state{is_selected = IsSelected};
follow({_, _, Pid, choose, _}, #state{chosen = Chosen} = State) ->
    State#state{chosen = Chosen#{Pid => true}};
follow({_, _, Pid, spawned, [_, Call]}, #state{settings = #{one_in := OneIn}, entry_points = Counts} = State) when OneIn > 1 ->
    Entry = beamline_entry:find(Call),
    Count = maps:get(Entry, Counts, 0),
    State#state{entry_points = Counts#{Entry => Count + 1},
                chosen = maps:merge(State#state.chosen, maps:from_keys([Pid || Count rem OneIn =:= 0], true))};
follow(_, State) ->
    State.

%% The gate is open while any process is inside the function that the recording is around.
-spec hold(event(), non_neg_integer(), #state{}) -> #state{}.
hold({Time, Scheduler, Pid, _, _}, Depth, #state{holders = Before, shared = Shared} = State) ->
    _ = Depth * ?CALL_BYTES > map_get(max_memory, State#state.settings) andalso stop_for(Shared, 2),
    After = case Depth of 0 -> maps:remove(Pid, Before); _ -> Before#{Pid => Depth} end,
    Held = State#state{holders = After, has_opened = State#state.has_opened orelse Depth > 0},
    IsOpen = map_size(After) > 0,
    case IsOpen =:= (map_size(Before) > 0) orelse Time > atomics:get(Shared, ?UNTIL) of
        true -> Held;
        false ->
            atomics:put(Shared, ?IS_OPEN, case IsOpen of true -> 1; false -> 0 end),
            add({Time, Scheduler, Pid, case IsOpen of true -> gate_opened; false -> gate_closed end, []}, [], Held)
    end.
