%% The tracer process. It takes all events where the NIF cannot be loaded, and otherwise those of
%% system_profile, which no NIF can receive. It keeps what the NIF would keep, within the same
%% limits.
%%
%% Events are kept while the gate is open: from the start of the recording, or with --around, while
%% some process is inside that function.
-module(beamline_collector).
-export([start/2, pid/1, control/1, select/2, switch/2, choose/2, take_cost/1, flush/1]).
-export_type([collector/0]).
-include("beamline_event.hrl").

-opaque collector() :: {pid(), beamline_control:control()}.

-define(BEFORE_ALL, -(1 bsl 62)).
-define(BATCH, 512).
-define(MESSAGE_BYTES, 200).
%% What a trace message costs its sender, and about what it will cost here.
-define(SEND_NS, 700).
-define(READ_NS, 2500).
%% What waiting for a call's return adds to its stack, even in a loop of tail calls.
-define(CALL_BYTES, 48).

-record(state, {
    link :: beamline_link:link(),
    settings :: beamline_agent:settings(),
    control :: beamline_control:control(),
    is_selected = fun(_) -> true end :: fun((term()) -> boolean()),
    time_offset = erlang:time_offset() :: integer(),
    first_binary_bytes = binary_bytes() :: non_neg_integer(),
    %% For --around: how many times each process is inside the function.
    depths = #{} :: #{pid() => pos_integer() | 0},
    has_opened = false :: boolean(),
    %% For --one-in: whose calls are kept, and how many have had each entry point.
    chosen = #{} :: #{pid() => true},
    entry_points = #{} :: #{term() => pos_integer()},
    spans :: beamline_spans:spans(),
    %% Of the current second.
    second = 0 :: integer(),
    events_before = 0 :: integer(),
    reported = #{} :: #{module() | pid() => true},
    %% Of the current batch.
    bytes = 0 :: non_neg_integer(),
    kept = [] :: [tuple()]
}).

-spec start(beamline_link:link(), beamline_agent:settings()) -> collector().
start(Link, Settings) ->
    Control = beamline_control:new(Settings),
    State = #state{
        link = Link, settings = Settings, control = Control, spans = beamline_spans:new(Settings)
    },
    {beamline_guard:start_helper(fun() -> loop([], State) end), Control}.

-spec pid(collector()) -> pid().
pid({Pid, _}) -> Pid.

-spec control(collector()) -> beamline_control:control().
control({_, Control}) -> Control.

%% Profile messages come for every process, selected or not.
-spec select(collector(), fun((term()) -> boolean())) -> ok.
select(Collector, IsSelected) -> command(Collector, select, IsSelected).

-spec switch(collector(), beamline_agent:settings()) -> ok.
switch(Collector, Settings) -> command(Collector, switch, Settings).

-spec choose(collector(), pid()) -> ok.
choose(Collector, Pid) -> command(Collector, choose, Pid).

%% A command waits its turn among the events, as one from before them all.
-spec command(collector(), atom(), term()) -> ok.
command({Pid, _}, Tag, Argument) ->
    Pid ! #event{time = ?BEFORE_ALL, tag = Tag, data = [Argument]},
    ok.

%% The nanoseconds for events and for spans since the last call. Messages that are still waiting
%% are paid for in advance, since a node can send them faster than they are read.
-spec take_cost(collector()) -> {integer(), integer()}.
take_cost({Pid, Control}) ->
    Waiting =
        case process_info(Pid, message_queue_len) of
            {_, Length} -> Length;
            undefined -> 0
        end,
    beamline_control:take_cost(Waiting * (?SEND_NS + ?READ_NS), Control).

-spec stop_if(boolean(), memory | rate, beamline_control:control()) -> ok.
stop_if(true, Reason, Control) -> beamline_control:stop(Reason, Control);
stop_if(false, _, _) -> ok.

%% Waits until all the events so far have been passed to the link.
-spec flush(collector()) -> ok.
flush({Collector, _}) ->
    beamline_trace:await_delivery(),
    Monitor = monitor(process, Collector),
    Collector !
        #event{time = erlang:monotonic_time(), subject = self(), tag = flush, data = [Monitor]},
    receive
        Monitor ->
            demonitor(Monitor, [flush]),
            ok;
        {'DOWN', Monitor, _, _, _} ->
            ok
    end.

%% `Held' are events that have been read, but that an earlier one might still come before.
-spec loop([beamline_event:event()], #state{}) -> no_return().
loop(Held, #state{settings = #{around := Around}} = State) ->
    First =
        case Held of
            [] ->
                receive
                    Message -> [Message]
                end;
            _ ->
                []
        end,
    Since = erlang:monotonic_time(),
    {Due, Later} =
        case Around of
            none -> {read(First ++ take(?BATCH), State), []};
            _ -> in_time_order(Held, First, State)
        end,
    Next = handle_all(Due, 0, State),
    count_work(Due, erlang:monotonic_time() - Since, State),
    loop(Later, Next).

-spec count_work([beamline_event:event()], integer(), #state{}) -> ok.
count_work(Events, Work, #state{control = Control}) ->
    Each = ?SEND_NS + Work div max(length(Events), 1),
    Spans = length([Tag || #event{tag = Tag} <- Events, lists:member(Tag, [span, gate, left])]),
    beamline_control:add_cost(spans, Spans * Each, Control),
    beamline_control:add_cost(events, (length(Events) - Spans) * Each, Control).

-spec take(non_neg_integer()) -> list().
take(0) ->
    [];
take(Count) ->
    receive
        Message -> [Message | take(Count - 1)]
    after 0 -> []
    end.

%% One process opens the gate for the others, and their messages can overtake its own.
-spec in_time_order([beamline_event:event()], list(), #state{}) ->
    {Due :: [beamline_event:event()], Later :: [beamline_event:event()]}.
in_time_order(Held, First, State) ->
    Now = erlang:monotonic_time(),
    Messages = First ++ take_until(erlang:trace_delivered(all)),
    {Events, _} = lists:mapfoldl(fun after_own_events/2, #{}, Held ++ read(Messages, State)),
    lists:splitwith(
        fun(#event{time = Time}) -> Time =< Now end, lists:keysort(#event.time, Events)
    ).

-spec take_until(reference()) -> list().
take_until(Delivered) ->
    receive
        {trace_delivered, all, Delivered} -> [];
        Message -> [Message | take_until(Delivered)]
    end.

%% A meta trace is stamped only to the microsecond.
-spec after_own_events(beamline_event:event(), map()) -> {beamline_event:event(), map()}.
after_own_events(#event{time = Time, subject = Subject} = Event, Latest) ->
    Later = max(Time, maps:get(Subject, Latest, Time)),
    {Event#event{time = Later}, Latest#{Subject => Later}}.

-spec read(list(), #state{}) -> [beamline_event:event()].
read(Messages, State) ->
    Events = [read_one(Message, State) || Message <- Messages],
    [Event || #event{} = Event <- Events].

-spec read_one(term(), #state{}) -> beamline_event:event() | unknown.
read_one(#event{} = Command, _) ->
    Command;
%% With no stamp, it is dated when it is read, which can be after the stop.
read_one({seq_trace, Label, Info}, #state{control = Control}) ->
    beamline_event:read(
        {seq_trace, Label, Info, beamline_control:clamp(erlang:monotonic_time(), Control)}, 0
    );
read_one(Message, #state{time_offset = Offset}) ->
    beamline_event:read(Message, Offset).

-spec handle_all([beamline_event:event()], non_neg_integer(), #state{}) -> #state{}.
handle_all([#event{tag = flush, subject = From, data = [Tag]} | Events], Count, State) ->
    Sent = send(Count, State),
    From ! Tag,
    handle_all(Events, 0, Sent);
handle_all([Event | Events], Count, State) when Count =< ?BATCH ->
    handle_all(Events, Count + 1, follow(Event, keep_span(Event, keep(Event, State))));
handle_all([], Count, State) ->
    send(Count, State);
handle_all(Events, Count, State) ->
    handle_all(Events, 0, send(Count, State)).

%% Sends the batch, for which it read so many events, and checks the limits.
-spec send(non_neg_integer(), #state{}) -> #state{}.
send(Read, #state{control = Control, kept = Kept, second = Second} = State) ->
    #{max_rate := MaxRate} = State#state.settings,
    beamline_link:records(State#state.link, lists:reverse(Kept)),
    Events = beamline_control:add_events(length(Kept), Control),
    IsGoingOn = beamline_control:is_going_on(Control),
    stop_if(IsGoingOn andalso is_over_memory(Read, State), memory, Control),
    stop_if(Events - State#state.events_before > MaxRate, rate, Control),
    Sent = State#state{kept = [], bytes = 0},
    case erlang:monotonic_time(second) of
        Second -> Sent;
        Next -> Sent#state{second = Next, events_before = Events, reported = #{}}
    end.

%% Measuring the mailbox walks it. So that is done only when it would be too large if its messages
%% were like those that have just been read.
-spec is_over_memory(non_neg_integer(), #state{}) -> boolean().
is_over_memory(Read, #state{settings = Settings, bytes = Bytes, link = Link} = State) ->
    Room = map_get(max_memory, Settings) - beamline_link:queued_bytes(Link),
    {_, Waiting} = process_info(self(), message_queue_len),
    case Waiting * (?MESSAGE_BYTES + Bytes div max(Read, 1)) > Room of
        true ->
            {_, Memory} = process_info(self(), memory),
            Memory + max(binary_bytes() - State#state.first_binary_bytes, 0) > Room;
        false ->
            false
    end.

-spec binary_bytes() -> non_neg_integer().
binary_bytes() ->
    try
        erlang:memory(binary)
    catch
        error:notsup -> 0
    end.

-spec keep(beamline_event:event(), #state{}) -> #state{}.
keep(#event{tag = note, data = [{auth, set_cookie, [_, Cookie]}]}, State) when is_atom(Cookie) ->
    beamline_shape:hide(Cookie),
    State;
%% The call that opens the gate is traced just before it is entered.
keep(
    #event{tag = call, subject = Pid, data = [Around | _]} = Event,
    #state{settings = #{around := Around}, depths = Depths} = State
) when
    map_size(Depths) =:= 0
->
    Opened = keep(Event, set_depth(Event, 1, State)),
    Opened#state{depths = #{Pid => 0}};
keep(
    #event{time = Time, tag = Tag} = Event,
    #state{control = Control, settings = #{dropped_kinds := Dropped}} = State
) ->
    Kind = beamline_event:kind(Tag),
    IsWanted =
        not (lists:member(Kind, [none | Dropped]) orelse beamline_control:has_ended(Time, Control)),
    TellsIdentity = lists:member(Tag, [spawned, exit, register, open, closed, note]),
    IsOpen = is_open(Time, State),
    IsKept = IsOpen andalso not beamline_control:is_paused(events, Time, Control),
    case IsWanted andalso {IsKept, TellsIdentity} of
        {true, _} -> keep(Kind, Event, State);
        {false, true} when IsOpen, Tag =/= note -> keep(Kind, Event, State);
        {false, true} when State#state.has_opened -> keep(Kind, Event, State);
        {false, true} -> keep(Kind, Event#event{time = early}, State);
        _ -> State
    end.

-spec keep_span(beamline_event:event(), #state{}) -> #state{}.
keep_span(#event{tag = Tag, time = Time} = Event, #state{control = Control} = State) when
    Tag =:= span; Tag =:= gate; Tag =:= left
->
    {Ends, Spans} = beamline_spans:see(Event, State#state.spans),
    Bytes = beamline_spans:count_calls_under_way(Spans) * ?CALL_BYTES,
    stop_if(Bytes > map_get(max_memory, State#state.settings), memory, Control),
    IsKept =
        is_open(Time, State) andalso not beamline_control:is_paused(spans, Time, Control) andalso
            not beamline_control:has_ended(Time, Control),
    Read = State#state{spans = Spans, bytes = State#state.bytes + 8 * erts_debug:flat_size(Event)},
    lists:foldl(fun add/2, Read, [Event#event{tag = span, data = End} || IsKept, End <- Ends]);
keep_span(_, State) ->
    State.

-spec is_open(integer(), #state{}) -> boolean().
is_open(_, #state{settings = #{around := Around, backend := nif}}) when Around =/= none ->
    map_get(is_open, beamline_tracer:status());
is_open(Time, #state{depths = Depths, control = Control}) ->
    map_size(Depths) > 0 orelse beamline_control:has_begun(Time, Control).

-spec keep(atom(), beamline_event:event(), #state{}) -> #state{}.
keep(
    call,
    #event{subject = Pid} = Event,
    #state{settings = #{one_in := OneIn}, chosen = Chosen} = State
) ->
    case OneIn =:= 1 orelse is_map_key(Pid, Chosen) of
        true -> add(Event, State);
        false -> report(unchosen, Pid, State)
    end;
keep(profile, #event{subject = Subject} = Event, #state{is_selected = IsSelected} = State) ->
    case IsSelected(Subject) of
        true -> add(Event, State);
        false -> State
    end;
keep(Kind, Event, #state{settings = Settings, bytes = Before} = State) ->
    case beamline_event:shape(Kind, Event, Settings) of
        {filtered, Bytes} -> State#state{bytes = Before + Bytes};
        {Shaped, Bytes} -> add(Shaped, State#state{bytes = Before + Bytes})
    end.

-spec add(beamline_event:event(), #state{}) -> #state{}.
add(
    #event{time = Time, subject = Subject, tag = Tag, data = Data} = Event,
    #state{settings = #{aspects := Aspects}, kept = Kept} = State
) ->
    Scheduler =
        case lists:member(schedulers, Aspects) of
            true -> Event#event.scheduler;
            false -> undefined
        end,
    State#state{kept = [{event, Time, Scheduler, list_to_tuple([Subject, Tag | Data])} | Kept]}.

%% Tells the agent, at most once a second.
-spec report(module | unchosen, atom() | pid(), #state{}) -> #state{}.
report(_, Name, #state{reported = Reported} = State) when is_map_key(Name, Reported) ->
    State;
report(Tag, Name, #state{reported = Reported, settings = #{agent := Agent}} = State) ->
    Agent ! {Tag, Name},
    State#state{reported = Reported#{Name => true}}.

%% What an event changes, whether or not it was kept.
-spec follow(beamline_event:event(), #state{}) -> #state{}.
follow(#event{tag = gate, data = [{erlang, finish_loading, _}]}, State) ->
    State;
follow(
    #event{tag = left, data = [{erlang, finish_loading, _}, _]},
    #state{settings = #{agent := Agent}} = State
) ->
    Agent ! {loaded, ok},
    State;
follow(#event{tag = call, data = [{Module, _, _} | _]}, State) ->
    report(module, Module, State);
follow(
    #event{tag = gate, subject = Pid, data = [{Module, Function, _}]} = Event,
    #state{settings = #{around := {Module, Function, _}}} = State
) ->
    set_depth(Event, maps:get(Pid, State#state.depths, 0) + 1, report(module, Module, State));
follow(#event{tag = gate, data = [{Module, _, _}]}, State) ->
    report(module, Module, State);
follow(
    #event{tag = left, subject = Pid, data = [Around, _]} = Event,
    #state{settings = #{around := Around}} = State
) ->
    set_depth(Event, maps:get(Pid, State#state.depths, 1) - 1, State);
follow(#event{tag = exit, subject = Pid} = Event, #state{chosen = Chosen} = State) ->
    set_depth(Event, 0, State#state{chosen = maps:remove(Pid, Chosen)});
follow(
    #event{tag = in, subject = Pid}, #state{control = Control, settings = #{agent := Agent}} = State
) when is_pid(Pid) ->
    _ = beamline_control:take_awaited(Pid, Control) andalso (Agent ! {ran, Pid}),
    State;
follow(
    #event{tag = spawned, subject = Pid, data = [_, Call]},
    #state{settings = #{one_in := OneIn}} = State
) when OneIn > 1 ->
    Entry = beamline_entry:find(Call),
    Counts = State#state.entry_points,
    Count = maps:get(Entry, Counts, 0),
    Counted = State#state{entry_points = Counts#{Entry => Count + 1}},
    case Count rem OneIn of
        0 -> add_chosen(Pid, Counted);
        _ -> Counted
    end;
follow(#event{tag = choose, data = [Pid]}, State) ->
    add_chosen(Pid, State);
follow(#event{tag = select, data = [IsSelected]}, State) ->
    State#state{is_selected = IsSelected};
follow(#event{tag = switch, data = [Settings]}, State) ->
    State#state{settings = Settings};
follow(_, State) ->
    State.

-spec add_chosen(pid(), #state{}) -> #state{}.
add_chosen(Pid, #state{chosen = Chosen} = State) ->
    State#state{chosen = Chosen#{Pid => true}}.

%% Notes how many times the event's process is inside the function of --around, and opens or closes
%% the gate if it is the first to enter or the last to leave.
-spec set_depth(beamline_event:event(), non_neg_integer(), #state{}) -> #state{}.
set_depth(
    #event{time = Time, subject = Pid} = Event,
    Depth,
    #state{depths = Before, control = Control} = State
) ->
    stop_if(Depth * ?CALL_BYTES > map_get(max_memory, State#state.settings), memory, Control),
    After =
        case Depth of
            0 -> maps:remove(Pid, Before);
            _ -> Before#{Pid => Depth}
        end,
    Next = State#state{depths = After, has_opened = State#state.has_opened orelse Depth > 0},
    HasEnded = beamline_control:has_ended(Time, Control),
    case HasEnded orelse {map_size(Before) > 0, map_size(After) > 0} of
        {false, true} ->
            beamline_control:show_open(true, Control),
            add(Event#event{tag = gate_opened, data = []}, Next);
        {true, false} ->
            beamline_control:show_open(false, Control),
            add(Event#event{tag = gate_closed, data = []}, Next);
        _ ->
            Next
    end.
